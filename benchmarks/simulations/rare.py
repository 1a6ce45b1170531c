"""Macro averages over classes of which some have only a few rows."""

from typing import NamedTuple

import numpy as np

from benchmarks.simulations.scoring import comparison, estimate, is_decided, percents, rates
from evalreport.stats.rows import Sample

KEYS = ("f1_macro", "precision_macro", "recall_macro", "f1_weighted")


class Skewed(NamedTuple):
    """A model is right as often as a class's recall says, and otherwise guesses by the classes' shares."""

    title: str
    rows: int
    shares: np.ndarray
    recalls: np.ndarray

    def truth(self, random):
        return random.choice(len(self.shares), self.rows, p=self.shares)

    def labels(self, random, truth):
        return np.where(random.random(len(truth)) < self.recalls[truth], truth, self.truth(random))

    def true_value(self, key):
        matrix = self.shares[:, None] * (np.diag(self.recalls) + np.outer(1 - self.recalls, self.shares))
        hits, predicted = matrix.diagonal(), matrix.sum(axis=0)
        of_class = {
            "f1": 2 * hits / (self.shares + predicted),
            "precision": hits / predicted,
            "recall": hits / self.shares,
        }
        name, average = key.split("_")
        return np.average(of_class[name], weights=self.shares if average == "weighted" else None)


def zipf(count, power, rows):
    shares = 1 / np.arange(1, count + 1) ** power
    title = f"{count} classes with Zipf shares (power {power}), {rows:,} rows"
    return Skewed(title, rows, shares / shares.sum(), np.linspace(0.9, 0.2, count))


def three(rows):
    title = f"Shares of 90, 9 and 1%, {rows:,} rows"
    return Skewed(title, rows, np.array([0.9, 0.09, 0.01]), np.array([0.95, 0.8, 0.7]))


SETTINGS = [
    zipf(50, 1.5, 500),
    zipf(50, 1, 500),
    zipf(200, 1, 2000),
    zipf(50, 1, 10_000),
    *map(three, (300, 1000, 5000)),
]


def measured(setting, key, trials):
    """False verdicts, coverage, intervals marked rough, and those that neither cover nor are marked."""
    true_value = setting.true_value(key)

    def trial(random):
        sample = Sample(setting.truth(random), len(setting.shares))
        old, new = (estimate("multiclass", key, sample, setting.labels(random, sample.truth)) for _ in "ab")
        covers = new.interval[0] <= true_value <= new.interval[1]
        return is_decided(comparison("multiclass", key, new, old)), covers, new.is_rough, not (covers or new.is_rough)

    return rates(trial, trials)


def table(trials):
    yield "Setting", "Metric", "False verdicts, %", "Coverage, %", "Marked rough, %", "Missed and not marked, %"
    for setting in SETTINGS:
        for key in KEYS:
            yield setting.title if key == KEYS[0] else "", f"`{key}`", *percents(measured(setting, key, trials))
