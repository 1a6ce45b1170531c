"""The tables of docs/coverage.md: python benchmarks/intervals.py [TRIALS [TABLE ...]]"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))  # a script sees only its own folder

from benchmarks.simulations import (
    coverage,
    decisions,
    experiments,
    grades,
    margins,
    multilabel,
    power,
    rare,
    reports,
    seeds,
)

TABLES = {
    "power": power.table,
    "baselines": reports.baseline_table,
    "margins": margins.table,
    "rare": rare.table,
    "multilabel": multilabel.table,
    "seeds": seeds.table,
    "thresholds": reports.threshold_table,
    "graded": grades.graded_table,
    "ranking": grades.ranking_table,
    "findings": experiments.table,
    "decisions": decisions.interval_table,
    "rows_needed": decisions.rows_needed_table,
    "search": decisions.search_table,
    "coverage": coverage.table,
}


def main(trials="2000", *names):
    for name in names or TABLES:
        print(f"\n## {name}\n")
        for position, cells in enumerate(TABLES[name](int(trials))):
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            if not position:
                print("|---" * len(cells) + "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
