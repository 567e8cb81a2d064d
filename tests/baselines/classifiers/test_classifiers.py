import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC

from benchmark.baselines.classifiers.average_precision import average_precision
from benchmark.baselines.classifiers.classifier import validation_rows
from benchmark.baselines.mkl import MKL
from benchmark.baselines.svm import Concat, Images, Tags
from benchmark.baselines.svm2k import SVM2K
from benchmark.datasets import load
from benchmark.methods.on_representation import OnRepresentation
from benchmark.models.odae import ODAE

NAMES = ["DenseSift", "RgbV3H1", "Gist", "tags"]
CLASSIFIERS = {
    "images": Images,
    "tags": Tags,
    "concat": Concat,
    "mkl": MKL,
    "svm2k": SVM2K,
    "odae": lambda **parameters: OnRepresentation(method=ODAE(steps=20), random_state=0, **parameters),
}
every_classifier = pytest.mark.parametrize("make", CLASSIFIERS.values(), ids=CLASSIFIERS)


def problem(rows, seed):
    """Class v shows in visual view v, and every class in the tags."""
    rng = np.random.default_rng(seed)
    present = rng.random((rows, 3)) < 0.35
    counts = [rng.poisson(2 + 5 * present[:, [v]] * (np.arange(12) < 4)) for v in range(3)]
    tags = rng.random((rows, 9)) < 0.1 + 0.6 * present.repeat(3, 1)
    views = [counts[0], sparse.csr_array(counts[1]), counts[2] - 3, sparse.csr_array(tags)]
    return [view.astype(np.float32) for view in views], np.where(present, 1, -1) * (rng.random((rows, 3)) > 0.1)


(TRAIN, Y), (TEST, TRUTH) = problem(140, 0), problem(60, 1)
BOTH = [
    np.vstack([sparse.csr_array(part).toarray() for part in parts], dtype=float)
    for parts in zip(TRAIN, TEST, strict=True)
]
SIFT, RGB = (view / view.sum(1, keepdims=True) for view in BOTH[:2])
ROOTED = [SIFT**0.5, RGB**0.5, *BOTH[2:]]


def standardised(views):
    def unit(rows):
        return (rows - rows[:140].mean(0)) / rows[:140].var(0).sum() ** 0.5

    return unit(np.hstack([unit(view) for view in views]))


def reference_scores(inputs, kernel, C=1.0):
    """scikit-learn's SVM for each class, on features or on a kernel against every row."""
    scores = []
    for labels in Y.T:
        rows = np.flatnonzero(labels)
        x = inputs[:, rows] if kernel == "precomputed" else inputs
        scores.append(SVC(C=C, kernel=kernel, gamma=1).fit(x[rows], labels[rows]).decision_function(x[140:]))
    return np.transpose(scores)


def scores_of(classifier):
    return classifier.set_params(view_names=NAMES).fit(TRAIN, Y).decision_function(TEST)


@every_classifier
def test_every_class_is_ranked_well_by_a_fit_that_can_be_stored(make):
    fitted = pickle.loads(pickle.dumps(make(view_names=NAMES).fit(TRAIN, Y)))
    scores = fitted.decision_function(TEST)
    assert scores.shape == (6, 60, 3)
    assert min(average_precision(truth, column) for truth, column in zip(TRUTH.T, scores[3].T, strict=True)) > 0.7
    assert json.loads(json.dumps(fitted.details_)) == fitted.details_


@every_classifier
def test_a_rows_scores_depend_on_the_training_rows_and_on_no_other_test_row(make):
    fitted = make(view_names=NAMES, Cs=[1.0]).fit(TRAIN, Y)
    few = fitted.decision_function([view[:2] for view in TEST])
    np.testing.assert_allclose(few, scores_of(make(Cs=[1.0]))[:, :2], atol=1e-4)


@every_classifier
def test_a_constant_view_and_classes_with_one_label_give_finite_scores(make):
    views, y = [np.ones((140, 2)), *TRAIN[1:]], np.column_stack([Y[:, 1], -np.ones(140), np.zeros(140)])
    assert np.isfinite(make(Cs=[1.0]).fit(views, y).decision_function(views)).all()


@every_classifier
def test_too_many_rows_are_refused_by_name_and_size(make):
    with pytest.raises(ValueError, match=f"{make().title}.*200,000"):
        make().check([(200_000, 5), (200_000, 5)])


@pytest.mark.parametrize(
    ("classifier", "y", "message"),
    [
        (Tags(), Y[:, 0], "a column a class"),
        (Tags(), 2 * Y, "a column a class"),
        (Tags(Cs=[0.0]), Y, "Cs="),
        (Tags(view_names=["a"]), Y, "1 names for 4 views"),
        (Tags(view_names=["a", "b", "Lab", "tags"]), Y, "Lab is a histogram"),
        (MKL(w=1.5), Y, "w=1.5"),
        (SVM2K(variant=1), Y, "ends in Sift"),
        (OnRepresentation(method=object()), Y, "no fit_transform or transform"),
        (OnRepresentation(method=ODAE(noise=2.0)), Y, "noise=2.0"),
    ],
)
def test_mistakes_are_named(classifier, y, message):
    with pytest.raises(ValueError, match=message):
        classifier.fit(TRAIN, y)


def test_test_views_of_other_widths_are_refused():
    with pytest.raises(ValueError, match="fitted on views of"):
        Tags().fit(TRAIN, Y).decision_function(TEST[::-1])


@pytest.mark.parametrize(("make", "views"), [(Concat, ROOTED), (Tags, ROOTED[-1:])])
def test_the_sigmoid_rows_equal_scikit_learns_sigmoid_svm_without_the_difficult_rows(make, views):
    expected = [reference_scores(standardised(views), "sigmoid", C) for C in (0.1, 1.0)]
    np.testing.assert_allclose(scores_of(make(Cs=[0.1, 1.0])), expected, atol=0.01)


def test_the_tags_are_found_by_name():
    reordered = Tags(view_names=NAMES[::-1]).fit(TRAIN[::-1], Y)
    np.testing.assert_array_equal(reordered.decision_function(TEST[::-1]), scores_of(Tags()))


def test_images_scores_each_class_on_the_descriptor_that_shows_it():
    images = Images(Cs=[1.0])
    expected = [reference_scores(standardised([ROOTED[v]]), "sigmoid")[:, v] for v in range(3)]
    np.testing.assert_allclose(scores_of(images)[0].T, expected, atol=0.01)
    assert images.details_["descriptors"] == NAMES[:3]


def test_the_validation_rows_are_a_fixed_quarter():
    assert validation_rows(4500).sum() == 1125
    np.testing.assert_array_equal(validation_rows(4500), validation_rows(4500))


def test_mkl_is_an_svm_on_guillaumins_kernel():
    parts = [-additive_chi2_kernel(SIFT), cdist(RGB, RGB, "cityblock"), cdist(BOTH[2], BOTH[2])]
    d = sum(part / part[:140, :140].max() for part in parts)
    kernel = 0.7 * np.exp(-d / d[:140, :140].mean()) + 0.3 * BOTH[3] @ BOTH[3].T
    np.testing.assert_allclose(scores_of(MKL(w=0.7, Cs=[1.0]))[0], reference_scores(kernel, "precomputed"), atol=0.01)


def test_mkl_leans_on_the_visual_kernel_when_the_tags_are_noise():
    noise = np.random.default_rng(0).integers(0, 2, (140, 60))
    assert MKL(Cs=[1.0], view_names=NAMES).fit([*TRAIN[:3], noise], Y).details_["w"] >= 0.8


def test_mkl_reaches_an_independent_implementations_ap_on_corel5k(data_dir):
    data = load("corel5k", data_dir=data_dir)
    train, test = ([view[rows] for view in data.views] for rows in (data.train, ~data.train))
    mkl = MKL(w=0.5, Cs=[1.0], view_names=data.view_names).fit(train, data.labels[data.train])
    ap = average_precision_score(data.labels[~data.train] > 0, mkl.decision_function(test)[0])
    assert ap == pytest.approx(0.668, abs=0.01)


class Joined:
    """A user's plain class."""

    def fit_transform(self, views):
        self.seen = views
        return self.transform(views)

    def transform(self, views):
        return np.hstack([sparse.csr_array(view).toarray() for view in views])


def test_a_code_whose_blocks_are_the_views_scores_as_concat():
    method = Joined()
    method.scaling, method.blocks_ = "none", [12, 12, 12, 9]
    expected = scores_of(Concat(Cs=[1.0]))
    np.testing.assert_allclose(scores_of(OnRepresentation(method=method, Cs=[1.0])), expected, atol=0.01)


def test_a_plain_class_is_fitted_as_a_copy_on_dense_scaled_training_rows():
    classifier = OnRepresentation(method=Joined(), Cs=[1.0])
    scores_of(classifier)
    assert not hasattr(classifier.method, "seen")
    assert {(type(v), len(v), v.min(), v.max()) for v in classifier.method_.seen} == {(np.ndarray, 140, 0, 1)}


def test_the_classifiers_seed_reaches_the_method():
    one, other = (OnRepresentation(method=ODAE(steps=0, random_state=5), random_state=seed) for seed in (0, 1))
    assert not np.allclose(scores_of(one), scores_of(other), atol=0.01)


def test_importing_the_methods_loads_no_heavy_library():
    modules = "benchmark.baselines.mkl.method, benchmark.baselines.svm2k.method, benchmark.methods.on_representation"
    code = f"import sys, {modules}, benchmark.models.odae.method; assert not {{'torch', 'numba'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def svm2k_primal(a, b, y, D, C_A=0.2, C_B=0.1, epsilon=0.01):
    """The paper's primal problem, given to a general solver. The variables are w_A, w_B, ξ_A, ξ_B and η."""
    cvxopt = pytest.importorskip("cvxopt")
    n, weights = len(y), a.shape[1] + b.shape[1]
    eye, zero = np.eye(n), np.zeros((n, n))
    constraints = np.block(
        [
            [-y[:, None] * a, 0 * b, -eye, zero, zero],
            [0 * a, -y[:, None] * b, zero, -eye, zero],
            [a, -b, zero, zero, -eye],
            [-a, b, zero, zero, -eye],
            [np.zeros((3 * n, weights)), -np.eye(3 * n)],
        ]
    )
    bounds = np.repeat([-1, epsilon, 0], [2 * n, 2 * n, 3 * n])
    costs = np.repeat([0, C_A, C_B, D], [weights, n, n, n])
    problem = map(cvxopt.matrix, (np.diag(costs == 0) * 1.0, costs, constraints, bounds))
    solution = cvxopt.solvers.qp(*problem, options={"show_progress": False})
    return np.ravel(solution["x"])[:weights]


@pytest.mark.parametrize(("variant", "visual"), [(0, ROOTED[:3]), (1, ROOTED[:1])])
def test_svm2k_equals_a_general_solver_on_the_primal_problem(variant, visual):
    a, b = (np.column_stack([standardised(views), np.ones(200)]) for views in (visual, ROOTED[3:]))
    rows, svm2k = np.flatnonzero(Y[:, 0]), SVM2K(variant=variant, Cs=[0.1, 0.01], epochs=5000, tolerance=1e-6)
    for D, scores in zip(svm2k.Cs, scores_of(svm2k), strict=True):
        weights = svm2k_primal(a[rows], b[rows], Y[rows, 0], D)
        np.testing.assert_allclose(scores[:, 0], np.hstack([a, b])[140:] @ weights / 2, atol=1e-3)
    assert np.abs(svm2k.details_["largest_gap"]).max() < 1e-4


def test_svm2k_records_a_wide_gap_when_it_is_stopped_early():
    assert SVM2K(Cs=[1.0], epochs=1).fit(TRAIN, Y).details_["largest_gap"][0] > 0.1
