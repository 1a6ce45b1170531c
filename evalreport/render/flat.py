"""The scorecard as one flat table, for a DataFrame or a CSV file."""

import csv
import io

from evalreport.results.report import Results
from evalreport.results.values import Metrics, find


def scorecard_rows(results: Results) -> list[dict[str, object]]:
    keys = [key for key, definition in results.definitions.items() if definition.shown]

    def row(name: str, kind: str, rows: int, metrics: Metrics) -> dict[str, object]:
        comparison = find(results.comparisons, name, results.primary_metric) if kind == "run" else None
        verdict = comparison.verdict if comparison else "reference" if kind == "run" else None
        ends = {f"{key}_{end}": getattr(metrics[key], end) for key in keys for end in ("low", "high")}
        return {
            "name": name,
            "kind": kind,
            "rows": rows,
            "verdict": verdict,
            **{key: metrics[key].value for key in keys},
            **ends,
        }

    shared = results.run(results.reference).rows
    runs = [row(run.name, "run", run.rows, run.metrics) for run in results.runs]
    return runs + [row(baseline.name, "baseline", shared, baseline.metrics) for baseline in results.baselines]


def scorecard_csv(results: Results) -> str:
    rows, text = scorecard_rows(results), io.StringIO()
    writer = csv.DictWriter(text, [*rows[0], "positive_label"])
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {key: _inert(value) for key, value in (row | {"positive_label": results.positive_label}).items()}
        )
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
