"""One set of checks for every built-in method."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

import benchmark
from benchmark.methods.registry import BUILT_IN, find
from benchmark.methods.traits import SET_BY_THE_RUN
from benchmark.protocols.clustering import score_representation

AE2 = {"pretrain_steps": 10, "steps": 20, "epochs": 1, "encoder": [16], "n_components": 6}
DEEP = {"epochs": 10, "hidden": [16], "n_components": 2}
SMALL = {"hidden": [16], "n_components": 6, "epochs": 5, "batch_size": 25}
QUICK = {
    "featconcat": {},
    "cca": {"n_components": 2},
    "dcca": DEEP,
    "dccae": DEEP,
    "mdcr": {"n_components": 2},
    "dmf-mvc": {"layers": [6, 4], "iterations": 10},
    "ae2nets": AE2,
    "spectral": {"n_classes": 3},
    "ae2nets-nbr": AE2 | {"contrast_steps": 10},
    "viewwalk": {"hidden": [16], "n_components": 6, "steps": 15},
    "lmvsc": {"n_classes": 3, "anchors": 6},
    "completer": SMALL | {"predictor": [8], "prediction_delay": 2, "learning_rate": 0.01},
    "mflvc": SMALL | {"n_classes": 3, "code": 8, "pretrain_epochs": 4, "tune_steps": 20, "learning_rate": 0.01},
    "gcfagg": SMALL | {"code": 16, "n_components": 16, "pretrain_epochs": 15, "learning_rate": 0.01},
    "divide": SMALL | {"hidden": [16, 16], "walk_delay": 2, "warm_up": 1},
    "pca": {"n_components": 4},
    "single-view": {},
    "images": {},
    "tags": {},
    "mkl": {},
    "svm2k": {},
    "odae": {"steps": 20, "shared": 4, "private": 2},
    "concat": {},
}
OTHER = {
    "scaling": "none", "precision": "bfloat16", "n_components": 3, "ridge": 0.5, "hidden": [8, 8], "batch_size": 20,
    "epochs": 40, "learning_rate": 0.05, "weight_decay": 0.5, "lam": 0.003, "neighbours": 3, "sweeps": 1,
    "tolerance": 0.5, "layers": [5], "beta": 1.0, "gamma": 0.7, "iterations": 3, "encoder": [16, 8],
    "degradation": [8], "activation": None,
    "spread": 0.1, "view_weights": [1.0, 0.1], "pretrain_steps": 30, "pretrain_epochs": 30, "steps": 30,
    "latent_start": "uniform", "latent_steps": 1, "latent_rate": 0.2, "joint_latent_step": True, "n_classes": 4,
    "temperature": 0.2, "anchor": 2.0, "contrast_steps": 2, "diffusion": 0.2, "detail": 0.1, "index": 1, "shared": 3,
    "private": 3, "last_private": 5, "noise": 0.5, "orthogonality": 5.0, "anchors": "classes", "alpha": 3.0,
    "predictor": [4], "reconstruction": 5.0, "prediction": 50.0, "prediction_delay": 4, "code": 5, "dropout": 0.5,
    "cluster_temperature": 0.1, "tune_steps": 1, "momentum": 0.5, "walk": 1, "walk_delay": 4, "warm_up": 4,
}  # fmt: skip
UNSUPERVISED = [name for name in BUILT_IN if not find(name).traits.supervised]
LABELS = np.arange(60) % 3
GENERATOR = np.random.default_rng(0)
VIEWS = [GENERATOR.normal(size=(3, d))[LABELS] + 0.4 * GENERATOR.normal(size=(60, d)) for d in (10, 8)]


def quick(name, **changes):
    exact = {"precision": "float32"} if "precision" in find(name).traits.defaults else {}
    return benchmark.method(name, **QUICK[name] | exact | {"random_state": 0} | changes)


@pytest.mark.filterwarnings("error:.* fails on ")
@pytest.mark.parametrize("name", BUILT_IN)
def test_every_method_passes_the_shared_checks(name):
    method = quick(name)  # a method that is missing from QUICK fails here
    assert benchmark.check_method(method) is None
    assert method.title and method.citation
    assert {key.partition(".")[0] for key in method.search_space} <= method.get_params().keys()


@pytest.mark.parametrize("name", UNSUPERVISED)
def test_every_parameter_changes_the_result(name):
    usual, ignored = quick(name).fit_transform(VIEWS), []
    for parameter, default in find(name).traits.defaults.items():
        if parameter not in (*SET_BY_THE_RUN, "fill", "form"):  # those need gaps, or three views
            value = OTHER[parameter] or ({"tanh", "sigmoid"} - {default}).pop()
            changed = quick(name, **{parameter: value}).fit_transform(VIEWS)
            ignored += [parameter] * (changed.shape == usual.shape and np.allclose(changed, usual, atol=1e-6))
    assert not ignored


@pytest.mark.parametrize("name", UNSUPERVISED)
def test_a_huge_scale_and_a_constant_column_leave_the_scores_alone(name):
    unscaled = [np.column_stack([VIEWS[0] * 1e6, np.full(60, 7.0)]), VIEWS[1]]
    usual, found = (score_representation(quick(name).fit_transform(v), LABELS, [0])[0] for v in (VIEWS, unscaled))
    assert found["knn50"] == pytest.approx(usual["knn50"], abs=10)


@pytest.mark.parametrize("name", ["cca", "dmf-mvc", "spectral", "ae2nets-nbr", "ae2nets"])
def test_a_size_past_the_limit_is_refused_by_name(name):
    with pytest.raises(ValueError, match=f"{quick(name).title} cannot take 90,000,000 rows of 80,000 features"):
        quick(name)._check_size([np.broadcast_to(0.0, (90_000_000, 40_000))] * 2)


@pytest.mark.parametrize(
    ("views", "message"),
    [
        (VIEWS[:1], "at least 2 views"),
        ([VIEWS[0], VIEWS[1][:5]], "same rows"),
        ([VIEWS[0], VIEWS[1] * np.nan], "observed in only 0"),
        ([VIEWS[0], np.where(np.eye(60, 8), np.nan, VIEWS[1])], "view 1 contains NaN"),
    ],
)
def test_bad_views_are_refused(views, message):
    with pytest.raises(ValueError, match=message):
        quick("cca").fit(views)


class Unseeded:
    def fit_transform(self, views):
        return views[0] + 0.01 * np.random.default_rng().random(views[0].shape)


class Shuffling:
    def fit_transform(self, views):
        return np.sort(views[0], axis=0)


class Leaky:
    def fit_transform(self, views):
        return views[0] - views[0].mean(0)

    transform = fit_transform


class TiesByPosition:
    def fit_transform(self, views):
        return np.column_stack([views[0], 1e-3 * np.arange(len(views[0]))])


class Demanding:
    def __init__(self, size=100):
        self.size = size

    def fit_transform(self, views):
        return np.hstack([PCA(self.size, svd_solver="full").fit_transform(view) for view in views])


def test_a_class_may_refuse_a_narrow_view():
    with pytest.warns(UserWarning, match="Demanding fails on 150 rows in views of 64, 60 and 3 features"):
        benchmark.check_method(Demanding(10))


@pytest.mark.parametrize(
    ("cls", "fault"),
    [
        (Unseeded, "random_state"),
        (Shuffling, "in the input's order"),
        (Leaky, "rows beside it"),
        (TiesByPosition, "depends on the order of the rows"),
        (Demanding, "Demanding fails on 150 rows in views of 64 and 60 features: ValueError: n_components=100"),
    ],
)
def test_the_shared_checks_name_a_fault_in_a_users_class(cls, fault):
    with pytest.raises(AssertionError, match=fault):
        benchmark.check_method(cls)
