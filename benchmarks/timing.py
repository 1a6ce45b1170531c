"""Timing whole processes, and the environments that they run in."""

import os
import statistics
import subprocess
import sys
import time
import venv
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
WORK = Path(os.environ.get("BENCHMARK_FOLDER", HERE / "work"))
QUIET = os.environ | {"DO_NOT_TRACK": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}

# A child's peak memory starts at its parent's, so a bare interpreter stands between us and the command.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def once(command):
    done = subprocess.run([sys.executable, "-Sc", _STOPWATCH, *map(str, command)], env=QUIET, capture_output=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    seconds, peak = map(float, done.stdout.split())
    return Timing(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def medians(commands, repeats):
    """The commands take turns, so that a slow moment of the machine falls on all alike."""
    rounds = [[once(command) for command in commands] for _ in range(repeats)]
    return [Timing(*map(statistics.median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)]


def call_time(function, repeats=3):
    def seconds():
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return statistics.median(seconds() for _ in range(repeats))


def environment(name, *packages):
    """The `bin` folder of an environment with these packages. pip compiles their bytecode."""
    folder = WORK / "environments" / name
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *packages], check=True)
    return folder / "bin"


def stored(name, make):
    """The file of that name in the work folder, written by `make` if it is not there yet."""
    path = WORK / "data" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        table = make()
        table.to_csv(path, index=False) if path.suffix == ".csv" else table.to_parquet(path)
    return path


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")
