"""With labels that are independent of the features, everything scores chance, even if the file is sorted by class."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmark.baselines.classifiers.average_precision import average_precision
from benchmark.methods.registry import BUILT_IN
from benchmark.models.ae2nets_nbr import AE2NetsNbr
from benchmark.protocols.clustering import PROTOCOL
from tests.benchmark.methods.test_checks import UNSUPERVISED, quick

ROWS = 150
LABELS = np.arange(ROWS) // 50
KINDS = {
    "rare words": lambda rng, width: (rng.random((ROWS, 40 * width)) < 0.004).astype(float),
    "one word each": lambda rng, width: np.eye(40 * width)[rng.integers(40 * width, size=ROWS)],
    "duplicates": lambda rng, width: rng.random((4, width))[rng.integers(4, size=ROWS)],
    "few values": lambda rng, width: rng.integers(2, size=(ROWS, 3)).astype(float),
}
SURPRISE = 5  # standard deviations
# Fixed, as Hypothesis's examples vary with the modules that are loaded, and chance has a tail.
SEEDS = [0, pytest.param(1, marks=pytest.mark.nightly)]


def surprises(output):
    """For each metric, how far the score with the sorted labels lies above those with the labels in random orders."""
    rng = np.random.default_rng(0)
    (outcome,) = PROTOCOL.outcomes(output, {}, SimpleNamespace(labels=LABELS), [0])
    sorted_ = PROTOCOL.scores_of(outcome)
    # The very same clusters: on tied rows another k-means finds other sizes, and chance depends on those.
    others = [replace(outcome, labels=rng.permutation(LABELS), own_clusters=outcome.clusters) for _ in range(30)]
    chance = [PROTOCOL.scores_of(other) for other in others]
    scores = {name: [each[name] for each in chance] for name in sorted_}
    return {name: (sorted_[name] - np.mean(values)) / max(np.std(values), 1) for name, values in scores.items()}


@pytest.mark.parametrize("name", UNSUPERVISED)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_method_scores_chance_on_every_metric(name, seed):
    rng = np.random.default_rng(seed)
    for kind, draw in KINDS.items():
        output = quick(name).fit_transform([draw(rng, width) for width in (10, 8)])
        assert max(surprises(output).values()) < SURPRISE, kind


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name not in UNSUPERVISED])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_classifier_ranks_at_chance(name, seed):
    rng = np.random.default_rng(seed)
    marks = np.where(LABELS[:, None] == np.arange(3), 1, -1)
    for kind, draw in KINDS.items():
        views = [draw(rng, width) for width in (10, 8)]
        fitted = quick(name, Cs=[1.0]).fit([view[::2] for view in views], marks[::2])
        for truth, scores in zip(marks[1::2].T, fitted.decision_function([v[1::2] for v in views])[0].T, strict=True):
            chance = [average_precision(rng.permutation(truth), scores) for _ in range(30)]
            assert average_precision(truth, scores) < np.mean(chance) + SURPRISE * max(np.std(chance), 0.02), kind


def test_the_test_sees_a_leak():
    position = np.arange(ROWS)[:, None] + 30 * np.random.default_rng(0).normal(size=(ROWS, 1))
    assert max(surprises(position).values()) > SURPRISE


def test_a_users_class_gets_the_files_order(bench):
    (bench.folder / "stored.py").write_text(
        "import numpy as np\nfrom benchmark.models.estimator import Method\n"
        "class Stored(Method):\n    def _fit(self, views):\n        return np.eye(3)[np.arange(60) % 3]\n"
    )
    assert bench.run(f"{bench.folder}/stored.py:Stored").value.min() == pytest.approx(100)


class Renamed(AE2NetsNbr):
    pass


class Rewired(AE2NetsNbr):
    def _network(self, widths, seeds):
        return super()._network(widths, seeds)


@pytest.mark.parametrize(("cls", "shuffles"), [(Renamed, True), (Rewired, False)])
def test_a_subclass_gains_nothing_from_the_code_that_it_inherits(cls, shuffles):
    views = [KINDS["duplicates"](np.random.default_rng(0), width) for width in (10, 8)]
    output = cls(**quick("ae2nets-nbr").get_params() | {"contrast_steps": 50}).fit_transform(views)
    assert cls.shuffles == shuffles
    assert max(surprises(output).values()) < SURPRISE
