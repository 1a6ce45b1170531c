"""Seeded predictions, and short ways to evaluate them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalreport
from evalreport.options import Options
from evalreport.schema.classes import Classes
from evalreport.tasks import task_named

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_runs"


def binary(rows=600, gap=1.5, share=0.3, seed=0, model=0):
    """Calibrated. Tables of one `seed` have the same truth, and each `model` its own noise."""
    truth = (np.random.default_rng(seed).random(rows) < share).astype(int)
    margin = np.random.default_rng([seed, model, 1]).normal(size=rows) + gap * truth
    score = 1 / (1 + np.exp(-gap * (margin - gap / 2) - np.log(share / (1 - share))))
    return pd.DataFrame({"y_true": truth, "y_pred": (score >= 0.5).astype(int), "y_score": score})


def multiclass(rows=400, classes=4, gap=1.5, seed=0, model=0):
    truth = np.random.default_rng(seed).integers(classes, size=rows)
    noise = np.random.default_rng([seed, model, 1]).normal(size=(rows, classes))
    odds = np.exp(gap * (noise + gap * np.eye(classes)[truth]))
    return evalreport.predictions(truth, odds.argmax(axis=1), odds / odds.sum(axis=1, keepdims=True))


def regression(rows=300, noise=1.0, seed=0, model=0):
    truth = np.random.default_rng(seed).normal(10, 3, rows)
    errors = np.random.default_rng([seed, model, 1]).normal(0, noise, rows)
    return pd.DataFrame({"y_true": truth, "y_pred": truth + errors})


def from_cells(tp, fn, fp, tn, positive=1, negative=0):
    cells = [(positive, positive)] * tp + [(positive, negative)] * fn + [(negative, positive)] * fp
    return pd.DataFrame(cells + [(negative, negative)] * tn, columns=["y_true", "y_pred"])


def metrics_of(task):
    """With the stakes that the oracle assumes."""
    classes = [] if task == "regression" else [Classes(list("01" if task == "binary" else "0123456"), {})]
    return {metric.key: metric for metric in task_named(task)(Options(beta=2, cost_fn=5), *classes).metrics()}


def results(*sources, **options):
    return evalreport.evaluate(*sources, **options).results


def values(*sources, **options):
    """The first run's."""
    return {key: each.value for key, each in results(*sources, **options).runs[0].metrics.items()}


def codes(*sources, **options):
    return {finding.code for finding in results(*sources, **options).findings}


def refusal(*sources, **options):
    with pytest.raises(evalreport.EvalReportError) as caught:
        evalreport.evaluate(*sources, **options)
    return str(caught.value)


def write(text, name="a.csv"):
    """A slash with spaces around it ends a line."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else (text.replace(" / ", "\n") + "\n").encode())
    return name
