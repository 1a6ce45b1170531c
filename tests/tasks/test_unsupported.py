"""Boxes, entity spans and forecast quantiles are refused by name, with a remedy that works."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import refusal, results, write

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


def test_a_tag_for_each_token_joined_by_spaces():
    random = np.random.default_rng(0)
    tags = [" ".join(random.choice(["O", "O", "B-PER", "I-PER"], 2 + row % 6)) for row in range(60)]
    table = {"y_true": tags, "y_pred": tags[::-1]}
    assert "a sequence and not a set" in refusal(table)
    assert results(table, task="multiclass").task == "multiclass"


@pytest.mark.parametrize("span", [[0, 4, "PER"], {"start": 0, "end": 4, "label": "PER"}])
@pytest.mark.parametrize("name", ["spans.jsonl", "spans.csv"])
def test_lists_of_spans(span, name):
    spans = [[span] * (row % 3) for row in range(60)]
    table = pd.DataFrame({"y_true": spans, "y_pred": spans[::-1]})
    text = table.to_csv(index=False) if name.endswith("csv") else table.to_json(orient="records", lines=True)
    assert "Entity spans and boxes are not supported" in refusal(write(text, name))
