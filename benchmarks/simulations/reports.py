"""What only a whole report shows: verdicts against doing nothing, and cross-fitted thresholds."""

import numpy as np
from scipy.special import ndtr, ndtri

import evalreport
from benchmarks.simulations import standard
from benchmarks.simulations.rare import three
from benchmarks.simulations.scoring import percents, rates


def beats_baseline(table, key, **options):
    return evalreport.evaluate(table, metric=key, **options).results.baseline_comparisons[0].verdict == "better"


def ranked(key, auc, positives, rows=1000):
    def trial(random):
        truth = (np.arange(rows) < positives) * 1
        useless = random.normal(10, 1, rows)
        useful = useless + 2**0.5 * ndtri(auc) * truth
        found = [beats_baseline({"y_true": truth, "y_score": scores}, key) for scores in (useful, useless)]
        return *found, standard.mann_whitney(truth, useful) < 0.05

    return trial


def labelled(setting):
    def trial(random):
        truth = setting.truth(random)
        guesses = setting.labels(random, truth), setting.truth(random)
        return [beats_baseline({"y_true": truth, "y_pred": each}, "f1_macro", task="multiclass") for each in guesses]

    return trial


BASELINES = {
    "`average_precision`, ROC AUC 0.8, 25 positives in 1,000": ranked("average_precision", 0.8, 25),
    "`roc_auc` 0.8, 25 positives in 1,000": ranked("roc_auc", 0.8, 25),
    "`roc_auc` 0.75, 10 positives in 1,000": ranked("roc_auc", 0.75, 10),
    "`f1_macro`, shares of 90, 9 and 1%, 300 rows": labelled(three(300)),
}


def baseline_table(trials):
    yield "Setting", "A good model beats the baseline, %", "A useless one does, %", "Mann–Whitney's power, %"
    for title, trial in BASELINES.items():
        yield title, *[*percents(rates(trial, trials)), ""][:3]


def cross_fitted(positives, share, gap, **floor):
    """Whether the intervals hold the true precision and recall of the threshold that is recommended."""

    def trial(random):
        truth = (random.random(round(positives / share)) < share) * 1
        table = {"y_true": truth, "y_score": 10 + gap * truth + random.normal(size=len(truth))}
        point = evalreport.evaluate(table, **floor).results.runs[0].thresholds.recommended
        if not point.cross_fitted:
            return np.nan, np.nan
        recall, false_alarms = ndtr(10 + gap - point.tuned.threshold), ndtr(10 - point.tuned.threshold)
        precision = share * recall / (share * recall + (1 - share) * false_alarms)
        pairs = (point.cross_fitted["precision"], precision), (point.cross_fitted["recall"], recall)
        return [np.nan if found.low is None else found.low <= true <= found.high for found, true in pairs]

    return trial


# Positives, their share of the rows, the gap between the classes' scores, and the goal.
THRESHOLDS = [
    (100, 0.3, 1.5, "precision", 0.7),
    (100, 0.1, 2, "precision", 0.9),
    (1000, 0.1, 2, "precision", 0.8),
    (100, 0.1, 2, "recall", 0.8),
]


def threshold_table(trials):
    yield "Setting", "Precision covers, %", "Recall covers, %"
    for positives, share, gap, key, floor in THRESHOLDS:
        title = f"{positives:,} positives ({share:.0%}), ROC AUC {ndtr(gap / 2**0.5):.2f}, `--min-{key} {floor}`"
        yield title, *percents(rates(cross_fitted(positives, share, gap, **{f"min_{key}": floor}), trials))
