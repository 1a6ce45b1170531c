"""Two multilabel runs of 100,000 rows by 100 labels, as whole processes with the page, against a scikit-learn script.

python benchmarks/tasks_multilabel.py [REPEATS]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import HERE, WORK, heading, medians, row, stored

ROWS, LABELS = 100_000, 100
SHARES = 0.3 / np.arange(1, LABELS + 1) ** 0.7  # about three labels for each row, the rarest on 1.2% of them
NAMES = np.array([f"tag{place}" for place in range(LABELS)])


def drawn(model):
    truth = np.random.default_rng(0).random((ROWS, LABELS)) < SHARES
    gap = 2.4 + 0.1 * model
    margin = np.random.default_rng(model + 1).normal(size=truth.shape) + gap * truth
    return truth, (1 / (1 + np.exp(-gap * (margin - gap / 2) - np.log(SHARES / (1 - SHARES))))).astype(np.float32)


def columns(model):
    truth, scores = drawn(model)
    sides = {"true": truth.astype(np.int8), "proba": scores}
    return pd.DataFrame({f"{side}_{name}": sides[side][:, at] for side in sides for at, name in enumerate(NAMES)})


def lists(model):
    truth, scores = drawn(model)
    sides = {"y_true": truth, "y_pred": scores >= 0.5}
    return pd.DataFrame({side: [NAMES[labels].tolist() for labels in mask] for side, mask in sides.items()})


def main(repeats=3):
    heading("Layout", "evalreport, s", "scikit-learn, s", "Times as fast", "evalreport, MB", "scikit-learn, MB")
    for title, make in (("A true and a score column for each label", columns), ("Lists, without scores", lists)):
        paths = [stored(f"tags_{make.__name__}_{at}.parquet", lambda make=make, at=at: make(at)) for at in range(2)]
        commands = (
            [Path(sys.executable).with_name("evalreport"), *paths, "-o", WORK / "tags.html"],
            [sys.executable, HERE / "peers/multilabel_with_sklearn.py", WORK / "tags_sklearn.html", *paths],
        )
        ours, theirs = medians(commands, repeats)
        figures = ours.seconds, theirs.seconds, theirs.seconds / ours.seconds
        row(title, *(f"{each:.1f}" for each in figures), round(ours.megabytes), round(theirs.megabytes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
