from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.baselines.classifiers.average_precision import average_precision

ROWS = st.lists(st.tuples(st.sampled_from([-1, 0, 1]), st.integers(0, 6)), max_size=40).map(
    lambda rows: [*rows, (1, 3)]
)


def test_a_ranking_worked_by_hand():
    # Precision is 1 up to recall 0.5, at six points, and 2/3 at the other five.
    assert average_precision([1, -1, 1, -1], [4, 3, 2, 1]) == pytest.approx((6 + 5 * 2 / 3) / 11)


def test_a_recall_of_exactly_three_tenths_counts_at_that_point():
    truth = [1] * 3 + [-1] * 10 + [1] * 7
    assert average_precision(truth, -np.arange(20)) == pytest.approx((4 + 7 * 0.5) / 11)


def test_constant_scores_give_the_share_of_positives_in_any_order():
    assert average_precision([1, -1, -1, -1], [0] * 4) == average_precision([-1, -1, -1, 1], [0] * 4) == 0.25


@given(ROWS)
def test_it_is_the_definition_over_thresholds_without_the_difficult_rows(rows):
    kept = [(label, score) for label, score in rows if label]
    retrieved = [[label for label, score in kept if score >= threshold] for _, threshold in kept]
    positives = sum(label == 1 for label, _ in kept)
    curve = [(Fraction(labels.count(1), positives), labels.count(1) / len(labels)) for labels in retrieved]
    expected = np.mean([max(p for recall, p in curve if recall >= Fraction(r, 10)) for r in range(11)])
    assert average_precision(*zip(*rows, strict=True)) == pytest.approx(expected)


def test_a_class_without_positives_has_no_ap():
    assert np.isnan(average_precision([-1, 0], [1, 2]))


@pytest.mark.parametrize("scores", [[1, np.nan], [1, 2, 3]])
def test_unusable_scores_are_refused(scores):
    with pytest.raises(ValueError, match="AP needs"):
        average_precision([1, -1], scores)
