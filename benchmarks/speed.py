"""The tables of docs/performance.md: python benchmarks/speed.py [peers] [wide] [search] [mlflow]

Needs the `test` extra, and Linux or macOS. Environments and data are kept in benchmarks/work.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import numpy as np
import pandas as pd
from data import MAKERS, binary, multiclass, regression
from timing import HERE, QUIET, WORK, call_time, environment, heading, medians, row, stored

import evalreport
from evalreport.options import flag_of

THOUSAND, MILLION = 10**3, 10**6
PAGE = WORK / "out" / "report.html"


def runs(name, make, count=2, suffix=".parquet"):
    return [stored(f"{name}/run_{run}{suffix}", partial(make, run)) for run in range(count)]


def plain(task, rows):
    return runs(f"{task}_{rows}", partial(MAKERS[task], rows))


def peers(command):
    skore = environment("skore", "skore", "pyarrow") / "python"
    sklearn = environment("sklearn", "scikit-learn", "pandas", "pyarrow", "matplotlib") / "python"
    heading("Work", "evalreport", "Peak memory", "skore", "scikit-learn script")
    for task, rows in [
        *((task, rows) for rows in (10 * THOUSAND, MILLION) for task in MAKERS),
        ("binary", 10 * MILLION),
    ]:
        files = plain(task, rows)
        commands = [
            [command, *files, "-o", PAGE],
            [skore, HERE / "peers/with_skore.py", task, WORK / "out/skore", *files],
            [sklearn, HERE / "peers/with_sklearn.py", task, WORK / "out/sklearn", *files],
        ]
        ours, *others = medians(
            commands, 5 if rows < MILLION or task == "regression" else 3 if task == "binary" and rows == MILLION else 1
        )
        ratios = (f"{other.seconds:.1f} s ({other.seconds / ours.seconds:.1f}×)" for other in others)
        row(f"{task}, {rows:,} rows", f"{ours.seconds:.2f} s", f"{ours.megabytes:,.0f} MB", *ratios)


def with_sides(run):
    random = np.random.default_rng(5)
    return binary(MILLION, run).assign(
        weight=random.lognormal(size=MILLION),
        day=np.datetime64("2026-01-01") + random.integers(365, size=MILLION),
        shop=pd.Categorical.from_codes(random.integers(50, size=MILLION), [f"shop {each}" for each in range(50)]),
    )


def with_patients(run):
    return binary(MILLION, run).assign(patient=np.random.default_rng(5).integers(200_000, size=MILLION))


def with_words(run):
    table, words = binary(MILLION, run), np.array(["legit", "fraud"])
    return table.assign(y_true=words[table["y_true"]], y_pred=words[table["y_pred"]])


def with_shuffled_ids(run):
    table = binary(MILLION, run).assign(id=[f"payment-{number:09}" for number in range(MILLION)])
    return table.sample(frac=1, random_state=run, ignore_index=True)


def with_unused(run):
    features = np.random.default_rng(1).random((MILLION, 200), np.float32).round(1)
    return pd.concat([binary(MILLION, run), pd.DataFrame(features).add_prefix("feature_")], axis=1)


def with_splits(model, seed):
    parts = (binary(100 * THOUSAND, 5 * seed + model, seed=part) for part in range(3))
    return pd.concat(part.assign(split=name) for part, name in zip(parts, ("train", "val", "test"), strict=True))


def with_features(run, rows=MILLION):
    """Fifteen columns of words and fifteen of numbers. The model is weak where two of them meet."""
    random, table = np.random.default_rng(2), binary(rows, run, prevalence=0.1)
    for place in range(15):
        words = [f"value {each}" for each in range(4 + place)]
        table[f"word_{place}"] = pd.Categorical.from_codes(random.integers(len(words), size=rows), words)
        table[f"number_{place}"] = random.normal(size=rows)
    is_weak = (table["word_2"] == "value 1") & (table["number_7"] > 0.84)
    table.loc[is_weak, "y_score"] = random.permutation(table.loc[is_weak, "y_score"])
    return table.assign(y_pred=(table["y_score"] >= 0.5) * 1)


def wide_cases():
    """Each is two binary runs of a million rows, but for what its name says."""
    sides, classes = (
        runs("sides", with_sides),
        runs("classes_sides", lambda run: multiclass(MILLION, run).assign(weight=with_sides(0)["weight"])),
    )
    return {
        "plain": (plain("binary", MILLION), {}),
        "CSV": (runs("csv", partial(binary, MILLION), suffix=".csv"), {}),
        "string labels": (runs("words", with_words), {}),
        "shuffled string ids": (runs("ids", with_shuffled_ids), {}),
        "balanced classes": (runs("balanced", partial(binary, MILLION, prevalence=0.499)), {}),
        "heavy ties": (runs("ties", lambda run: binary(MILLION, run).round(2)), {}),
        "float32": (runs("float32", lambda run: binary(MILLION, run).astype({"y_score": "float32"})), {}),
        "200 unused columns": (runs("unused", with_unused), {}),
        "weights": (sides, {"weight": "weight"}),
        "groups": (runs("patients", with_patients), {"group": "patient"}),
        "50 slices": (sides, {"slice": "shop"}),
        "10 classes": (plain("multiclass", MILLION), {}),
        "10 classes, weights": (classes, {"weight": "weight"}),
        "costs by row": (sides, {"cost_fn": "weight"}),
        "`--top 1%`": (plain("binary", MILLION), {"top": "1%"}),
        "a date slice": (sides, {"slice": "day"}),
        "Markdown": (plain("binary", MILLION), {"output": PAGE.with_suffix(".md")}),
        "5 runs of 100,000": (runs("many", partial(binary, 100 * THOUSAND), 5), {}),
        "50 runs of 100,000": (runs("many", partial(binary, 100 * THOUSAND), 50), {}),
        "6 models by 5 seeds by 3 splits of 100,000": (
            [
                stored(f"seeds/model{model}_seed{seed}.parquet", partial(with_splits, model, seed))
                for model in range(6)
                for seed in range(5)
            ],
            {"seed": "seed"},
        ),
        "1,000 classes by 50,000": (
            runs("thousand", partial(multiclass, 50 * THOUSAND, classes=THOUSAND, dtype=np.float32)),
            {},
        ),
    }


def wide(command):
    heading("Input", "Command", "Peak memory", "`evaluate()`")
    for name, (files, options) in wide_cases().items():
        flags = [part for option, value in ({"output": PAGE} | options).items() for part in (flag_of(option), value)]
        (timing,) = medians([[command, *files, *flags]], 3)
        call = call_time(partial(evalreport.evaluate, *files, **options))
        row(name, f"{timing.seconds:.2f} s", f"{timing.megabytes:,.0f} MB", f"{call:.2f} s")

    heading("Small things", "Time")
    for flag, timing in zip(
        ("--help", "--version"), medians([[command, "--help"], [command, "--version"]], 5), strict=True
    ):
        row(f"`{flag}`", f"{1000 * timing.seconds:.0f} ms")
    for task, make in {
        "binary": partial(binary, prevalence=0.1),
        "10 classes": multiclass,
        "regression": regression,
    }.items():
        tables = {"old": make(2000, 0), "new": make(2000, 1)}
        row(
            f"`evaluate()`, two tables of 2,000 rows, {task}",
            f"{1000 * call_time(partial(evalreport.evaluate, tables), 11):.0f} ms",
        )


def search(command):
    sliceline = environment("sliceline", "sliceline", "pandas", "pyarrow") / "python"
    heading("Rows of 30 columns", "The report alone", "With `--slice auto`", "sliceline")
    for rows in (100 * THOUSAND, MILLION):
        files = runs(f"features_{rows}", partial(with_features, rows=rows), 1)
        timings = medians([[command, *files, "-o", PAGE, *more] for more in ([], ["--slice", "auto"])], 3)
        if rows < MILLION:  # at a million rows, sliceline asks for an array of 44 GiB
            timings += medians([[sliceline, HERE / "peers/with_sliceline.py", *files]], 1)
        row(f"{rows:,}", *(f"{timing.seconds:.1f} s, {timing.megabytes:,.0f} MB" for timing in timings))


def mlflow(command):
    import mlflow

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    uri = f"http://127.0.0.1:{port}"
    with TemporaryDirectory() as folder:
        serve = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
        server = subprocess.Popen(
            serve,
            cwd=folder,
            env=QUIET | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            wait_for(uri)
            mlflow.set_tracking_uri(uri)
            mlflow.set_experiment("benchmark")
            for run in range(50):
                with mlflow.start_run(run_name=f"run_{run}"):
                    evalreport.log_predictions(**binary(10 * THOUSAND, run))
            (timing,) = medians([[command, "--tracking-uri", uri, "--experiment", "benchmark", "-o", PAGE]], 3)
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    heading("From a local MLflow server", "Command", "Peak memory")
    row("50 runs of 10,000 rows", f"{timing.seconds:.1f} s", f"{timing.megabytes:,.0f} MB")


def wait_for(uri):
    for _ in range(120):
        with suppress(OSError):
            return urlopen(f"{uri}/health").close()
        time.sleep(0.5)
    sys.exit("The MLflow server did not start.")


if __name__ == "__main__":
    os.environ.update(QUIET, MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true")
    installed = environment("evalreport", HERE.parent) / "evalreport"
    for table in (peers, wide, search, mlflow):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table(installed)
