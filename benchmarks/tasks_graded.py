"""Graded rows and rankings as whole processes, with the page.

python benchmarks/tasks_graded.py [REPEATS]
"""

import sys

import numpy as np
import pandas as pd
from timing import HERE, WORK, environment, heading, medians, once, row, stored

ROWS, QUERIES, DEPTH, JUDGED = 1_000_000, 7_000, 100, 5
COLLECTION = 8_800_000  # documents, as in MS MARCO


def graded_run(model):
    ease, random = np.random.default_rng(0).normal(size=ROWS), np.random.default_rng(model)
    quality = 1 / (1 + np.exp(-ease - random.normal(0.01 * model, 1, ROWS)))
    return pd.DataFrame(
        {"id": np.arange(ROWS), "quality": quality.round(4), "seconds": random.gamma(2, 1, ROWS).round(3)}
    )


def trec_files():
    """Each query has a few judged documents, and each run lists the best of twice its depth."""
    random, folder = np.random.default_rng(0), WORK / "data"
    folder.mkdir(parents=True, exist_ok=True)
    documents = np.array([random.choice(COLLECTION, 2 * DEPTH, replace=False) for _ in range(QUERIES)])
    relevance = np.zeros(documents.shape, int)
    relevance[:, :JUDGED] = random.integers(1, 4, (QUERIES, JUDGED))
    queries = np.arange(QUERIES)
    files = {"qrels": [queries.repeat(JUDGED), 0, documents[:, :JUDGED].ravel(), relevance[:, :JUDGED].ravel()]}
    for name, skill in (("old", 0.8), ("new", 0.82)):
        scores = (10 + skill * relevance + random.normal(size=documents.shape)).round(4)
        best = np.argsort(-scores)[:, :DEPTH]
        listed, scored = (np.take_along_axis(each, best, axis=1).ravel() for each in (documents, scores))
        files[name] = [queries.repeat(DEPTH), "Q0", listed, np.tile(np.arange(DEPTH) + 1, QUERIES), scored, name]
    for name, fields in files.items():
        pd.DataFrame(dict(enumerate(fields))).to_csv(folder / f"{name}.trec", sep=" ", header=False, index=False)
    return [folder / f"{name}.trec" for name in files]


def show(commands, repeats):
    for command in commands.values():
        once(command)  # ranx compiles its metrics on the first run, and keeps them
    heading("Command", "Seconds", "Peak MB")
    for title, timing in zip(commands, medians(commands.values(), repeats), strict=True):
        row(title, f"{timing.seconds:.2f}", f"{timing.megabytes:.0f}")


def main(repeats):
    ours = [sys.executable, "-m", "evalreport", "-o", WORK / "report.html"]
    graded = {}
    for kind in ("parquet", "csv"):
        files = [stored(f"graded_{model}.{kind}", lambda model=model: graded_run(model)) for model in (1, 2)]
        graded[f"Two graded runs of {ROWS:,} rows, {kind}"] = [
            *ours,
            *files,
            "--grade=quality",
            "--grade=seconds:lower",
        ]
    show(graded, repeats)

    qrels, *runs = trec_files()
    python = environment("retrieval", "ir-measures", "ranx") / "python"
    peers = {name: [python, HERE / f"peers/with_{name}.py", qrels, *runs] for name in ("ir_measures", "ranx")}
    show({f"Two TREC runs of {QUERIES:,} by {DEPTH}": [*ours, *runs, "--labels", qrels], **peers}, repeats)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
