"""Times the stream and Spark engines on two runs of many rows. The data is written to the work folder and deleted.

python benchmarks/engines.py stream --rows 1e8 1e9
python benchmarks/engines.py spark --rows 2e7
python benchmarks/engines.py coverage
"""

import argparse
import os
import resource
import shutil
import sys
import time
from contextlib import contextmanager
from statistics import NormalDist

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from timing import WORK, heading, once, row

PART_ROWS = 2_000_000  # few enough that writing them does not set this process's peak memory
CLASSES = 10


def binary(rows, part, run):
    truth = np.random.default_rng(part).random(rows, np.float32) < 0.02
    noise = np.random.default_rng([part, run + 1]).standard_normal(rows, np.float32)
    logits = 2 * noise + np.float32(4 + run / 4) * truth + np.float32(np.log(0.02) - 2)
    return {"y_true": truth.view(np.int8), "y_score": 1 / (1 + np.exp(-logits))}


def multiclass(rows, part, run):
    truth = np.random.default_rng(part).integers(CLASSES, size=rows, dtype=np.int8)
    logits = np.random.default_rng([part, run + 1]).standard_normal((CLASSES, rows), np.float32)
    logits[truth, np.arange(rows)] += 2 + run / 4
    scores = np.exp(logits, out=logits)
    scores /= scores.sum(axis=0)
    return {"y_true": truth, **{f"proba_{label}": column for label, column in enumerate(scores)}}


def regression(rows, part, run):
    truth = 100 + 20 * np.random.default_rng(part).standard_normal(rows, np.float32)
    errors = (8 - run) * np.random.default_rng([part, run + 1]).standard_normal(rows, np.float32)
    return {"y_true": truth, "y_pred": truth + errors}


MAKERS = {"binary": binary, "multiclass": multiclass, "regression": regression}


@contextmanager
def written(rows, tables, keep):
    """A folder of parts for each name. Its function gives a part's columns, from its length and its number."""
    folders = [WORK / "data" / f"{name}_{rows}" for name in tables]
    try:
        for folder, make in zip(folders, tables.values(), strict=True):
            folder.mkdir(parents=True, exist_ok=True)
            for part, start in enumerate(range(0, rows, PART_ROWS)):
                if not (path := folder / f"part-{part:05}.parquet").exists():
                    table = pa.table(make(min(PART_ROWS, rows - start), part))
                    pq.write_table(table, path, use_dictionary=["y_true"])
        yield folders
    finally:
        for folder in [] if keep else folders:
            shutil.rmtree(folder, ignore_errors=True)


def stream(arguments):
    heading("Task", "Rows of each run", "Seconds", "CPU seconds", "Peak MB")
    for task in arguments.tasks:
        for rows in arguments.rows or [10**8]:
            make = MAKERS[task]
            runs = {f"{task}_{run}": lambda *part, run=run, make=make: make(*part, run) for run in range(2)}
            with written(rows, runs, arguments.keep) as folders:
                before = cpu_seconds(resource.RUSAGE_CHILDREN)
                timing = once(
                    [sys.executable, "-m", "evalreport", *folders, "--engine", "stream", "-o", WORK / "a.html"]
                )
                spent = cpu_seconds(resource.RUSAGE_CHILDREN) - before
            row(task, f"{rows:,}", f"{timing.seconds:.0f}", f"{spent:.0f}", f"{timing.megabytes:.0f}")


def cpu_seconds(whose):
    return sum(resource.getrusage(whose)[:2])


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def two_scores(rows, part):
    first, second = (binary(rows, part, run) for run in range(2))
    return {"y_true": first["y_true"], "old": first["y_score"], "new": second["y_score"]}


def spark(arguments):
    """Both are timed in one warm session, on one table that holds both models' scores."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    import evalreport

    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.memory": "4g"}
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    heading(
        "Rows",
        "Whole report, s",
        "Driver's Python grew, MB",
        "MLlib's two areas, s",
        "Times as fast",
        "Areas differ by",
    )
    for rows in arguments.rows or [2 * 10**7]:
        with written(rows, {"two_scores": two_scores}, arguments.keep) as (folder,):
            frame = session.read.parquet(str(folder))
            frame.count()
            start, megabytes = time.perf_counter(), psutil.Process().memory_info().rss / 1e6
            report = evalreport.evaluate(frame, score=["old", "new"], output=WORK / "a.html")
            ours, grown = time.perf_counter() - start, peak_megabytes() - megabytes
            if arguments.alone:
                row(f"{rows:,}", f"{ours:.0f}", f"{grown:.0f}", "", "", "")
                continue
            start = time.perf_counter()
            frame = frame.selectExpr("double(y_true) as label", "double(old) as old", "double(new) as new")
            areas = [BinaryClassificationEvaluator(rawPredictionCol=name).evaluate(frame) for name in ("old", "new")]
            theirs = time.perf_counter() - start
        gap = max(
            abs(run.metrics["roc_auc"].value - area) for run, area in zip(report.results.runs, areas, strict=True)
        )
        row(f"{rows:,}", f"{ours:.0f}", f"{grown:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}", f"{gap:.0e}")
    session.stop()


def coverage(arguments):
    """Two equal models, so the true difference is 0. Their true ROC AUC is Φ(1/√2) and their accuracy Φ(1/2)."""
    import evalreport
    from evalreport.engines import large, survey

    # So that tables this small are read in batches.
    survey.SAMPLED_ROWS, survey.MOST_VALUES, large.ALL_LEVELS = 1_000, 300, 20_000
    truths = {"roc_auc": NormalDist().cdf(0.5**0.5), "accuracy": NormalDist().cdf(0.5)}
    (WORK / "data").mkdir(parents=True, exist_ok=True)
    path, rows, random = WORK / "data" / "coverage.parquet", 20_000, np.random.default_rng(0)
    heading("Rows", "Engine", "ROC AUC covers, %", "Accuracy covers, %", "The difference covers, %", "Width of that")
    for groups in arguments.groups:
        seen = {"stream": [], "memory": []}
        for _ in range(arguments.trials):
            ward = np.arange(rows) % groups
            truth = (random.random(rows) < 0.3).astype(int)
            shared = random.normal(size=(2, 2, groups))[:, truth, ward]
            old, new = truth - 0.5 + (shared + random.normal(size=(2, rows))) / np.sqrt(2)
            pq.write_table(pa.table({"y_true": truth, "ward": ward, "old": old, "new": new}), path)
            for engine, trials in seen.items():
                options = {"score": ["old", "new"], "threshold": 0, "group": "ward", "metric": "roc_auc"}
                found = evalreport.evaluate(path, engine=engine, **options).results
                assert engine == "memory" or found.ranking_bound, "the sample held every row"
                metrics, (gap,) = found.runs[0].metrics, found.leader_comparisons
                covers = [metrics[key].low < value < metrics[key].high for key, value in truths.items()]
                trials.append([*covers, gap.low < 0 < gap.high, gap.high - gap.low])
        for engine, trials in seen.items():
            *shares, width = np.mean(trials, axis=0)
            row(f"in {groups:,} groups", engine, *(f"{100 * share:.1f}" for share in shares), f"{width:.5f}")
    path.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["stream", "spark", "coverage"])
    parser.add_argument("--rows", nargs="+", type=lambda text: int(float(text)))
    parser.add_argument("--tasks", nargs="+", choices=MAKERS, default=["binary"])
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--groups", nargs="+", type=int, default=[20_000, 2_000, 50])
    parser.add_argument("--alone", action="store_true", help="without MLlib, which takes minutes")
    parser.add_argument("--keep", action="store_true", help="keep the data for another time")
    arguments = parser.parse_args()
    {"stream": stream, "spark": spark, "coverage": coverage}[arguments.what](arguments)


if __name__ == "__main__":
    main()
