"""Tables on disk, and how far a report from batches may be from the memory engine's."""

import re
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.helpers import binary, multiclass, regression, results

ROWS = 20_000
MAKERS = {
    "binary": lambda model: binary(ROWS, gap=1.5 + model / 4, model=model),
    "multiclass": lambda model: multiclass(ROWS, gap=1.2 + model / 8, model=model),
    "regression": lambda model: regression(ROWS, noise=1 - model / 8, model=model),
}
RANKING = re.compile(r"roc_auc|average_precision|\bks\b")
SKIPPED = re.compile(
    # Drawn on a grid or a sample, or by folds that are dealt otherwise. Tests of their own check these.
    r"\.(class_curves|thresholds|bands|tail_share)\b|\.curves\.(?!(positive|negative)_scores)"
    r"|\.(sha256|location|inferred|options|created|ranking_bound)\b"
    # These quote the intervals, or follow from them.
    r"|\.(p_value|least_gain\w*|message|sentences|names|rows_needed)\b"
)


def saved(table, name="a.parquet", cuts=None):
    """As one file, or as a folder with a part between each two cuts."""
    table = pa.Table.from_pandas(table, preserve_index=False) if isinstance(table, pd.DataFrame) else table
    if cuts is None:
        pq.write_table(table, name, row_group_size=3_001)
        return name
    Path(name).mkdir()
    for number, (start, end) in enumerate(pairwise([0, *sorted(cuts), len(table)])):
        pq.write_table(table[start:end], f"{name}/part-{number}.parquet")
    return name


def described(table):
    """With columns to weigh, group, slice and name the rows by. They are the same for every model."""
    random, rows = np.random.default_rng(7), len(table)
    return table.assign(
        w=random.lognormal(0, 0.5, rows),
        ward=random.integers(rows // 5, size=rows),
        region=random.choice(["north", "south", "east"], rows, p=[0.6, 0.3, 0.1]),
        note=[f"text {row % 997}" for row in range(rows)],
    )


def differences(found, expected, bound, widths, path=""):
    if SKIPPED.search(path):
        return
    if isinstance(expected, dict) and isinstance(found, dict) and found.keys() == expected.keys():
        found, expected = dict(found), dict(expected)
        path += f"({expected['metric']})" if "metric" in expected else ""
        if expected.get("low") is not None and found["low"] is not None:
            mine, theirs = (each.pop("high") - each.pop("low") for each in (found, expected))
            if abs(mine - theirs) > widths * theirs + 2 * bound:
                yield f"{path}: an interval {mine:.4g} wide, not {theirs:.4g}"
        if "support" in expected and abs(found.pop("support") / expected.pop("support") - 1) > 2 * widths:
            yield f"{path}: support"
        if 0.02 < (expected.get("p_value") or 0) < 0.1:  # so near the line, 5% of a width can turn it
            del expected["verdict"]
        for key in expected:
            yield from differences(found[key], expected[key], bound, widths, f"{path}.{key}")
    elif isinstance(expected, list | tuple) and isinstance(found, list | tuple) and len(found) == len(expected):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, bound, widths, f"{path}[{index}]")
    elif isinstance(expected, float) and isinstance(found, float):
        if abs(found - expected) > 1e-9 * max(abs(expected), 1) + (2 * bound if RANKING.search(path) else 0):
            yield f"{path}: {found}, not {expected}"
    elif found != expected:
        yield f"{path}: {str(found)[:200]}, not {str(expected)[:200]}"


def assert_alike(found, expected, widths=0.05, but="$^"):
    """Counts and means exact, ranking metrics within the stated bound, and intervals within 5% of their widths."""
    assert any("read the rows in batches" in note for note in found.inferred)
    plain = (msgspec.to_builtins(each) for each in (found, expected))
    unlike = [each for each in differences(*plain, found.ranking_bound, widths) if not re.search(but, each)]
    assert not unlike, "\n".join(unlike[:20])


def both(*sources, **options):
    return results(*sources, engine="stream", **options), results(*sources, engine="memory", **options)
