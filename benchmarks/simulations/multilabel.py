"""Sets of labels that depend on each other, some of them rare.

A row has a busyness that makes all its labels likelier, and a difficulty that makes all its scores noisier. In groups,
rows share both. True values come from one very large sample.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.simulations.scoring import SEED, is_decided, percents, rates
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.multilabel.metrics import METRICS
from evalreport.tasks.multilabel.rows import LabelSample

SCORER = Scorer({metric.key: metric for metric in METRICS}, 0.95)
KEYS = (
    "f1_macro", "precision_macro", "recall_macro", "f1_micro", "f1_weighted", "exact_match", "hamming_loss",
    "false_labels", "roc_auc_macro", "average_precision_macro",
)  # fmt: skip
POPULATION = 600_000


class Setting(NamedTuple):
    title: str
    rows: int
    shares: np.ndarray
    group_size: int = 1
    is_weighted: bool = False

    def runs(self, random, rows, count):
        """Of equally good models."""
        groups = np.arange(rows) // self.group_size
        busyness, difficulty = random.gamma(3, 1 / 3, groups[-1] + 1), random.lognormal(0, 0.3, groups[-1] + 1)
        truth = random.random((len(self.shares), rows)) < self.shares[:, None] * busyness[groups]
        weights = random.lognormal(0, 0.7, rows) if self.is_weighted else None
        sample = replace(LabelSample.of(truth), weights=weights, groups=groups if self.group_size > 1 else None)
        gaps = np.linspace(3.2, 2.2, len(self.shares))[:, None]  # rare labels are harder
        cuts = gaps / 2 - np.log(self.shares[:, None]) / gaps / 1.5
        scores = (gaps * truth + difficulty[groups] * random.normal(size=truth.shape) for _ in range(count))
        return [Run(sample, Prediction(each >= cuts, each)) for each in scores]

    def true_values(self):
        (run,) = self._replace(is_weighted=False, group_size=1).runs(np.random.default_rng(SEED), POPULATION, 1)
        return {key: each.value for key, each in SCORER.estimates(run, KEYS, with_interval=()).items()}


COMMON = np.array([0.4, 0.3, 0.2, 0.15, 0.1])
SETTINGS = [
    Setting("5 labels of 10 to 40%, 100 rows", 100, COMMON),
    Setting("The same, 1,000 rows", 1000, COMMON),
    Setting("The same, 1,000 weighted rows", 1000, COMMON, is_weighted=True),
    Setting("The same, 40 groups of 15 rows", 600, COMMON, group_size=15),
    Setting("4 labels, one of 1%, 500 rows", 500, np.array([0.4, 0.3, 0.2, 0.01])),
    Setting("30 labels from 40% to 1.3%, 500 rows", 500, 0.4 / np.arange(1, 31)),
    Setting("30 labels from 40% to 0.24%, 500 rows", 500, 0.4 / np.arange(1, 31) ** 1.5),
    Setting("The same, 3,000 rows", 3000, 0.4 / np.arange(1, 31) ** 1.5),
]


def measured(setting, trials):
    """By metric: false verdicts, coverage, intervals marked rough, and those that neither cover nor are marked."""
    true_values = setting.true_values()

    def judged(key, old, new):
        verdict = SCORER.judge(key, [SCORER.test(key, ("new", new), ("old", old))])[0]
        covers = new.interval[0] <= true_values[key] <= new.interval[1]
        return is_decided(verdict), covers, new.is_rough, not (covers or new.is_rough)

    def trial(random):
        old, new = (SCORER.estimates(run, KEYS) for run in setting.runs(random, setting.rows, 2))
        return [judged(key, old[key], new[key]) for key in KEYS]

    return dict(zip(KEYS, rates(trial, trials), strict=True))


def table(trials):
    yield "Setting", "Metric", "False verdicts, %", "Coverage, %", "Marked rough, %", "Missed and not marked, %"
    for setting in SETTINGS:
        for key, found in measured(setting, trials).items():
            yield setting.title if key == KEYS[0] else "", f"`{key}`", *percents(found)
