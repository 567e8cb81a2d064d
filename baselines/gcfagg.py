"""GCFAgg: Yan, Zhang, Lv, Tang, Yue, Liao and Lin, CVPR 2023.

    minimise  Σ_v [ reconstruction_v + contrast(h_v, c; 1 − S) ]

The rows of a batch attend to each other with weights S, which gives the representation c. A negative that a row attends
to counts less.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from benchmark.baselines.autoencoders import Autoencoders, Pretrained
from benchmark.models.core.contrast import unit
from benchmark.models.core.layers import Dense
from benchmark.models.core.learner import each
from benchmark.models.core.regularisers import LayerNorm
from benchmark.models.estimator import Fraction

FEED_FORWARD = 256


class GCFAggNetwork(Autoencoders):
    def build(self, widths: list[int]) -> None:
        super().build(widths)
        joint = self.method.code * len(widths)
        rate = self.method.dropout
        self.first_norm = LayerNorm(joint, len(self.generators))
        self.second_norm = LayerNorm(joint, len(self.generators))
        self.projections = Dense(joint, 3 * joint, self.generators)
        self.attention_dropout = self.dropout(rate, self.method.batch_size)
        mixer = self.linear(joint, joint)
        mixer.get_parameter("bias").data.zero_()
        self.mixer = nn.Sequential(mixer, self.dropout(rate, joint))
        self.feed_forward = self.perceptron([joint, FEED_FORWARD, joint]).append(self.dropout(rate, joint))
        self.feed_forward.insert(2, self.dropout(rate, FEED_FORWARD))
        self.consensus_head = self.linear(joint, self.method.n_components)

    def aggregate(self, codes: list[Tensor]) -> tuple[Tensor, Tensor]:
        """c before it is scaled to unit length, and S."""
        joint = torch.cat(codes, 2)
        queries, keys, values = self.projections(self.first_norm(joint)).chunk(3, 2)
        attention = self.attention_dropout(((queries @ keys.mT).float() / joint.shape[2] ** 0.5).softmax(2))
        mixed = self.first_norm(joint + self.mixer(attention.to(values.dtype) @ values))
        return self.consensus_head(self.second_norm(mixed + self.feed_forward(mixed))), attention

    def loss(self, views: list[Tensor]) -> Tensor:
        codes = each(self.encoders, views)
        consensus, attention = self.aggregate(codes)
        total = self.reconstruction(codes, views)
        for features in map(self.feature_head, codes):
            total = total + self.contrast(features, consensus, self.method.temperature, 1 - attention)
        return total

    @torch.no_grad()
    def represent_all(self) -> Tensor:
        """A row's result depends on its block. In a file that is sorted by class, that would tell it its label."""
        self.eval()
        order = torch.stack([torch.randperm(self.n_rows, generator=draws) for draws in self.generators]).to(self.device)
        blocks = order.tensor_split(-(-self.n_rows // self.method.batch_size), 1)
        found = torch.cat([unit(self.aggregate(each(self.encoders, self.gather(rows)))[0]) for rows in blocks], 1)
        return found.take_along_dim(order.argsort(1)[..., None], 1)


@dataclass(kw_only=True, eq=False, repr=False)
class GCFAgg(Pretrained):
    title = "GCFAgg"
    citation = "Yan et al., GCFAgg: Global and Cross-View Feature Aggregation for Multi-View Clustering, CVPR 2023"
    network = GCFAggNetwork
    search_space: ClassVar[dict[str, Any]] = {"temperature": (0.3, 1.0), "epochs": [10, 50, 100, 150, 200]}

    dropout: Fraction = 0.1
