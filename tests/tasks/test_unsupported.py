"""Boxes, entity spans and forecast quantiles are refused by name, with a remedy that works."""

import numpy as np
import pytest

from tests.helpers import refusal, results

AMOUNTS = np.random.default_rng(0).normal(10, 2, 60)


@pytest.mark.parametrize("names", ["q10 q50 q90", "0.1 0.5 0.9", "pred_p5 pred_p50 pred_p95", "2.5% 50% 97.5%"])
def test_quantiles(names):
    low, median, high = names.split()
    table = {"y_true": AMOUNTS, low: AMOUNTS - 1, median: AMOUNTS[::-1], high: AMOUNTS + 1}
    assert "forecast quantiles" in refusal(table) and f"--pred {median}" in refusal(table)
    assert results(table, pred=median).task == "regression"


@pytest.mark.parametrize(("names", "what"), [("xmin ymin xmax ymax", "boxes"), ("word start end", "entity spans")])
def test_detections(names, what):
    table = {"label": [0, 1] * 30, "score": AMOUNTS / 20} | dict.fromkeys(names.split(), AMOUNTS)
    assert f"holds {what}" in refusal(table)
    assert results(table, truth="label").task == results(table | {"y_true": table["label"]}).task == "binary"
