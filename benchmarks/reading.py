"""What the form of a file costs: each beside its plain twin. The figures are in docs/performance.md.

python benchmarks/reading.py [ROWS]
"""

import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from evalreport.sources.files import FileReader

REPEATS = 3  # the least of these is shown, since other work only ever adds time
NOTES = {
    "plain_text.csv": "he said  then  hello there  and left the room for good",
    "quoted_text.csv": 'he said, then, "hello there" and left the room for good',
    "text_of_two_lines.csv": 'he said, then,\n"hello there" and left the room for good',
}
QUERIES, DEPTH = 7_000, 100


def write_predictions(folder, rows):
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.3).astype(int)
    score = 1 / (1 + np.exp(-truth - random.normal(size=rows)))
    table = pd.DataFrame({"y_true": truth, "y_pred": (score > 0.5).astype(int), "y_score": score})
    table.to_parquet(folder / "plain.parquet")
    table.to_csv(folder / "plain.csv", index=False)
    for name, note in NOTES.items():
        table.assign(note=note).to_csv(folder / name, index=False)
    return [folder / name for name in ("plain.parquet", "plain.csv", *NOTES)]


def write_trec_run(path):
    random, line = np.random.default_rng(0), np.arange(QUERIES * DEPTH)
    documents, scores = random.integers(8_000_000, size=len(line)), random.normal(size=len(line)).round(6)
    fields = {"query": line // DEPTH, "q": "Q0", "doc": documents, "rank": line % DEPTH, "score": scores, "tag": "a"}
    pd.DataFrame(fields).to_csv(path, sep=" ", header=False, index=False)


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def show(title, work):
    times = []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), cpu_seconds()
        work()
        times.append((time.perf_counter() - wall, cpu_seconds() - cpu))
    print(f"| {title} | " + " | ".join(f"{least:.2f}" for least in np.min(times, axis=0)) + " |")


def main(rows):
    print("| File | Seconds | CPU seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in write_predictions(folder, rows):
            command = [sys.executable, "-m", "evalreport", path, "-o", folder / "report.html"]
            show(path.name, partial(subprocess.run, command, check=True, capture_output=True))
        write_trec_run(folder / "run")
        show("a TREC run, read only", partial(FileReader(lambda _: False).read, folder / "run"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
