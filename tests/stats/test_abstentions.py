import numpy as np
import pytest
from sklearn import metrics as m

from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from tests.helpers import metrics_of


def with_a_third_label(truth, said, weights):
    def per_class(score, label):
        return score(truth, said, labels=[label], average="macro", sample_weight=weights)

    return {
        "accuracy": m.accuracy_score(truth, said, sample_weight=weights),
        "error_rate": m.zero_one_loss(truth, said, sample_weight=weights),
        "balanced_accuracy": (per_class(m.recall_score, 0) + per_class(m.recall_score, 1)) / 2,
        "mcc": m.matthews_corrcoef(truth, said, sample_weight=weights),
        "kappa": m.cohen_kappa_score(truth, said, sample_weight=weights),
        "specificity": per_class(m.recall_score, 0),
        "npv": per_class(m.precision_score, 0),
        "recall": per_class(m.recall_score, 1),
        "precision": per_class(m.precision_score, 1),
        "f1": per_class(m.f1_score, 1),
        "fpr": np.average(said == 1, weights=weights * (truth == 0)),
        "selection_rate": np.average(said == 1, weights=weights),
    }


@pytest.mark.parametrize("is_weighted", [False, True])
def test_an_abstention_is_wrong_and_no_false_alarm(is_weighted):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=200)
    said = np.where(random.random(200) < 0.6, truth, random.integers(3, size=200))
    weights = random.lognormal(size=200) if is_weighted else np.ones(200)
    run = Run(Sample(truth, 2, weights if is_weighted else None), Prediction((said == 1) * 1, abstained=said == 2))
    expected, scorer = with_a_third_label(truth, said, weights), Scorer(metrics_of("binary"), 0.95)
    assert {key: each.value for key, each in scorer.estimates(run, expected).items()} == pytest.approx(expected)

    row, summary = np.argmax(said == 2), run.confusion
    deleted = with_a_third_label(*(np.delete(each, row) for each in (truth, said, weights)))
    (left_out,), at = summary.left_out(), summary.kinds().of_row[row] if summary.kinds() else row
    assert {key: scorer.metrics[key].formula(left_out)[at] for key in deleted} == pytest.approx(deleted)
