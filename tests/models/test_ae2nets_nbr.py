import numpy as np
import torch
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from benchmark.datasets import load
from benchmark.models.ae2nets import AE2Nets
from benchmark.models.ae2nets_nbr import AE2NetsNbr, graph_embedding
from benchmark.models.core import affinity
from benchmark.protocols.clustering import score_representation


def test_the_blockwise_graph_holds_the_exact_neighbours(monkeypatch):
    monkeypatch.setattr(affinity, "BLOCK", 1)
    rows = np.random.default_rng(0).normal(size=(100, 8)).astype(np.float32)
    (graph,) = affinity.neighbour_graphs([torch.tensor(rows)], 5)
    distances, nearest = NearestNeighbors(n_neighbors=5, metric="cosine").fit(rows).kneighbors()
    np.testing.assert_array_equal(graph.indices.reshape(100, 5), nearest)
    np.testing.assert_allclose(graph.data.reshape(100, 5), np.exp(-distances / distances[:, -1:]), atol=1e-4)


def test_the_contrast_descends_the_gradient_of_its_stated_loss():
    start = torch.nn.functional.normalize(torch.randn(30, 4, generator=torch.Generator().manual_seed(0)))
    graph = affinity.trusted(affinity.neighbour_graphs([start], 4)[0])
    links, free = torch.tensor(graph.toarray() / graph.sum(1)[:, None]), start.clone().requires_grad_()
    adam = torch.optim.Adam([free], 0.02)
    for rate in (0.02, 0.02, 0.02):
        unit = torch.nn.functional.normalize(free)
        logits = (unit @ unit.T / 0.5).masked_fill(torch.eye(30, dtype=bool), -1e9)
        adam.param_groups[0]["lr"] = rate
        adam.zero_grad()
        (-(links * logits.log_softmax(1)).sum() + 0.3 * (unit - start).square().sum()).backward()
        adam.step()
    found = graph_embedding.contrast([graph], start[None], [torch.Generator()], 0.5, 0.3, 3)[0]
    torch.testing.assert_close(found, torch.nn.functional.normalize(free).detach(), atol=1e-4, rtol=0)


def test_the_diffusion_map_separates_every_piece_of_a_graph():
    graph = sparse.csr_array(np.kron(np.eye(25), 1 - np.eye(8)))
    mapped = graph_embedding.diffusion_map([graph], [torch.Generator().manual_seed(0)], torch.device("cpu"))[0]
    np.testing.assert_array_equal(torch.cdist(mapped, mapped) < 0.1, (graph + sparse.eye_array(200)).toarray() > 0)


def test_it_clusters_the_digits_better_than_the_model_that_it_extends():
    data = load("handwritten")
    plain, extended = (method(random_state=0).fit_transform(data.views) for method in (AE2Nets, AE2NetsNbr))
    assert (
        score_representation(extended, data.labels, [0])[0]["nmi"]
        > score_representation(plain, data.labels, [0])[0]["nmi"] + 5
    )
