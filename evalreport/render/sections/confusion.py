"""Confusion matrices, the per-class table and the most confused pairs."""

from collections.abc import Sequence

from evalreport.formatting import count, percent
from evalreport.render.blocks import Block, Cell, Folded, Heading, Matrices, Matrix, Row, Section, Square, Table, Text
from evalreport.render.view import View
from evalreport.results import Count, Run

MOST_CLASSES = 12
MARKS = (("TN", "FP"), ("FN", "TP"))
CLASS_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
}
MOST_CLASS_CELLS = 20_000


def squares(counts: Sequence[Sequence[Count]], kept: Sequence[int], is_binary: bool) -> list[list[Square]]:
    def square(truth: int, predicted: int, total: Count) -> Square:
        value = counts[truth][predicted]
        share = value / total if total else 0.0
        return Square(
            count(value), percent(share), share, truth == predicted, MARKS[truth][predicted] if is_binary else ""
        )

    return [[square(truth, predicted, sum(counts[truth])) for predicted in kept] for truth in kept]


def _matrices(view: View, runs: Sequence[Run]) -> list[Block]:
    confusions = [(run, run.confusion) for run in runs if run.confusion and run.confusion.counts]
    if not confusions:
        return []
    labels, blocks = confusions[0][1].labels, list[Block]()
    kept = list(range(len(labels)))
    if len(labels) > MOST_CLASSES:
        mixed = list(dict.fromkeys(label for each in runs[0].mixups for label in (each.truth, each.predicted)))
        kept = sorted(map(labels.index, list(dict.fromkeys(mixed + labels))[:MOST_CLASSES]))
        blocks.append(
            Text(f"Shown are {MOST_CLASSES} of {len(labels):,} classes: those that {runs[0].name} confuses most.")
        )
    is_binary = view.results.positive_label is not None
    matrices = [
        Matrix(view.tag(run), "" if run.threshold is None else f"at threshold {run.threshold}", [labels[at] for at in kept],
               squares(confusion.counts, kept, is_binary))
        for run, confusion in confusions
    ]  # fmt: skip
    return [Matrices(matrices), *blocks]


def _class_table(view: View, run: Run) -> Table:
    keys = [key for key in CLASS_TITLES if any(key in part.metrics for part in run.classes.values())]
    headings = [Heading("Class", numeric=False), Heading("Rows"), *(Heading(CLASS_TITLES[key]) for key in keys)]
    rows = [
        Row([Cell(label), Cell(count(part.rows), order=part.rows), *(view.cell(key, part.metrics) for key in keys)])
        for label, part in run.classes.items()
    ]
    for average in ("macro", "weighted", "micro"):
        if f"f1_{average}" in run.metrics:
            cells = (view.cell(f"{key}_{average}", run.metrics) for key in keys)
            rows.append(Row([Cell(f"{average} average"), Cell(count(run.rows)), *cells], is_aside=True))
    return Table(f"Classes of {run.name}", headings, rows, sortable=len(run.classes) > 2, shows_caption=False)


def _mixups(view: View, runs: Sequence[Run]) -> list[Block]:
    headings = [
        *(Heading(text, numeric=False) for text in ("Run", "Actual", "Predicted")),
        Heading("Rows"),
        Heading("Share of the class"),
    ]
    rows = [
        Row(
            [
                view.name_cell(run),
                Cell(each.truth),
                Cell(each.predicted),
                Cell(count(each.count)),
                Cell(percent(each.share)),
            ],
            view.tag(run),
        )
        for run in runs
        for each in run.mixups[: 8 // len(runs) + 2]
    ]
    return [Table("Most confused pairs", headings, rows)] if rows and view.results.positive_label is None else []


def section(view: View) -> Section:
    runs = [run for run in view.featured if run.confusion]
    blocks: list[Block] = []
    if runs:
        tabled = runs[: max(MOST_CLASS_CELLS // (7 * len(runs[0].classes)), 1)]
        blocks = [*_matrices(view, runs), *_mixups(view, runs)]
        blocks += [Folded(f"Each class: {run.name}", [_class_table(view, run)]) for run in tabled]
        if len(tabled) < len(runs):
            blocks.append(Text("The classes of the other runs are in the JSON report."))
        blocks += view.left_out(view.featured)
    guide = "Each row is an actual class, shaded by where its rows went: blue is right and orange is wrong."
    return Section("confusion", "Confusion", guide, blocks)
