"""Confusion matrices, the per-class table and the most confused pairs."""

from collections.abc import Sequence

from evalreport.common.formatting import count, percent
from evalreport.render.blocks import (
    Block,
    Cell,
    Folded,
    Heading,
    Matrices,
    Matrix,
    Row,
    Section,
    Square,
    Table,
    Text,
    words,
)
from evalreport.render.view import View
from evalreport.results.details import Mixup
from evalreport.results.report import RunResult
from evalreport.results.values import Count

MOST_CLASSES = 12  # in a matrix
MOST_CLASS_ROWS = 3_000  # in all per-class tables together
MARKS = (("TN", "FP"), ("FN", "TP"))
CLASS_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
}


def squares(counts: Sequence[Sequence[Count]], kept: Sequence[int], is_binary: bool) -> list[list[Square]]:
    """If classes are left out, a last column holds the rows that went to them."""

    def row(truth: int) -> list[Square]:
        values, total = [counts[truth][predicted] for predicted in kept], sum(counts[truth])
        if len(kept) < len(counts):
            values.append(sum(value for predicted, value in enumerate(counts[truth]) if predicted not in kept))
        shares = [value / total if total else 0.0 for value in values]
        marks = MARKS[truth] if is_binary else [""] * len(values)
        return [
            Square(count(value), percent(share, least_decimals=1), share, place == kept.index(truth), mark)
            for place, (value, share, mark) in enumerate(zip(values, shares, marks, strict=True))
        ]

    return [row(truth) for truth in kept]


def _matrices(view: View, runs: Sequence[RunResult]) -> list[Block]:
    confusions = [(run, run.confusion) for run in runs if run.confusion and run.confusion.counts]
    if not confusions:
        return []
    labels = confusions[0][1].labels
    confused_first = [*(label for each in runs[0].mixups for label in (each.truth, each.predicted)), *labels]
    kept = sorted(map(labels.index, list(dict.fromkeys(confused_first))[:MOST_CLASSES]))
    matrices = [
        Matrix(
            view.tag(run),
            "" if run.threshold is None else f"at threshold {run.threshold}",
            [labels[position] for position in kept] + (["other"] if len(kept) < len(labels) else []),
            squares(confusion.counts, kept, is_binary=view.results.is_binary),
        )
        for run, confusion in confusions
    ]
    if len(kept) == len(labels):
        return [Matrices(matrices)]
    which = f"those that {runs[0].name} confuses most, which favours the other runs"
    return [Matrices(matrices), Text(f"Shown are {len(kept)} of {len(labels):,} classes: {which}.")]


def _class_table(view: View, run: RunResult) -> Table:
    keys = [key for key in CLASS_TITLES if any(key in part.metrics for part in run.classes.values())]
    rows = [
        Row([Cell(label), Cell(count(part.rows), order=part.rows), *(view.cell(key, part.metrics) for key in keys)])
        for label, part in run.classes.items()
    ]
    for average in ("macro", "weighted", "micro"):
        if f"f1_{average}" in run.metrics:
            cells = (view.cell(f"{key}_{average}", run.metrics) for key in keys)
            rows.append(Row([Cell(f"{average} average"), Cell(count(run.rows)), *cells], is_aside=True))
    headings = [*words("Class"), Heading("Rows"), *(Heading(CLASS_TITLES[key]) for key in keys)]
    return Table(f"Classes of {run.name}", headings, rows, sortable=len(run.classes) > 2, shows_caption=False)


def _mixups(view: View, runs: Sequence[RunResult]) -> list[Block]:
    def row(run: RunResult, each: Mixup) -> Row:
        return view.row(run, *map(Cell, (each.truth, each.predicted, count(each.count), percent(each.share))))

    rows = [row(run, each) for run in runs for each in run.mixups[: max(10 // len(runs), 2)]]
    headings = [*words("Run", "Actual", "Predicted"), Heading("Rows"), Heading("Share of the class")]
    return [Table("Most confused pairs", headings, rows)] if rows and not view.results.is_binary else []


def section(view: View) -> Section:
    runs = [run for run in view.featured if run.confusion]
    blocks: list[Block] = []
    if runs:
        tabled = runs[: max(MOST_CLASS_ROWS // len(runs[0].classes), 1)]
        blocks = [*_matrices(view, runs), *_mixups(view, runs)]
        blocks += [Folded(f"Each class: {run.name}", [_class_table(view, run)]) for run in tabled]
        if len(tabled) < len(runs):
            blocks.append(Text("The classes of the other runs are in the JSON report."))
        blocks += view.left_out(view.featured)
    guide = "Each row is an actual class, split by what was predicted; all that lies off the diagonal is a mistake."
    return Section("confusion", "Confusion", guide, blocks)
