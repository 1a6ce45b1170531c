"""Seeded predictions of any size, for the benchmarks."""

import numpy as np
import pandas as pd


def binary(rows, run, prevalence=0.02, seed=0):
    truth = (np.random.default_rng(seed).random(rows) < prevalence).astype(np.int64)
    noise = np.random.default_rng([seed, run + 1]).normal(size=rows)
    score = 1 / (1 + np.exp(-(2 * noise + (4 + run % 5 / 4) * truth + np.log(prevalence) - 2)))
    return pd.DataFrame({"y_true": truth, "y_pred": (score >= 0.5).astype(np.int64), "y_score": score})


def multiclass(rows, run, classes=10, dtype=np.float64):
    truth = np.random.default_rng(0).integers(classes, size=rows)
    logits = np.random.default_rng(run + 1).standard_normal((classes, rows), dtype)
    logits[truth, np.arange(rows)] += np.log(classes) / 2 + 1 + run / 4
    scores = np.exp(logits, out=logits)
    scores /= scores.sum(axis=0)
    columns = {f"proba_{label}": column for label, column in enumerate(scores)}
    return pd.DataFrame({"y_true": truth, "y_pred": scores.argmax(axis=0), **columns})


def regression(rows, run):
    truth = np.random.default_rng(0).normal(100, 20, rows)
    return pd.DataFrame({"y_true": truth, "y_pred": truth + np.random.default_rng(run + 1).normal(0, 8 - run, rows)})


MAKERS = {"binary": binary, "multiclass": multiclass, "regression": regression}
