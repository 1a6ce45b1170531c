"""Confusion matrices and the most confused pairs."""

from collections.abc import Mapping, Sequence

from evalreport.common.formatting import count, percent, short_names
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
    Tag,
    Text,
    words,
)
from evalreport.render.sections.classes import of_both_sides
from evalreport.render.view import View
from evalreport.results.details import Confusion, Mixup
from evalreport.results.report import RunResult
from evalreport.results.values import Count

MOST_CLASSES = 12  # in a matrix; two such fit side by side
NARROW_LABEL, ROW_LABEL = 5, 36  # characters that fit above a column, and beside a row
MOST_MIXUPS = 10
MARKS = (("TN", "FP"), ("FN", "TP"))


def _squares(row: Mapping[int, Count], truth: int, kept: Sequence[int], has_rest: bool, marked: bool) -> list[Square]:
    values, total = [row.get(predicted, 0) for predicted in kept], sum(row.values())
    if has_rest:
        values.append(sum(value for predicted, value in row.items() if predicted not in kept))
    shares = [value / total if total else 0.0 for value in values]
    marks = MARKS[truth] if marked else [""] * len(values)
    return [
        Square(count(value), percent(share, least_decimals=1), share, place == kept.index(truth), mark)
        for place, (value, share, mark) in enumerate(zip(values, shares, marks, strict=True))
    ]


def matrix(view: View, tag: Tag, detail: str, confusion: Confusion, kept: Sequence[int]) -> Matrix:
    """Of the classes at these places. A last column holds the rows that went to any other."""
    labels, left_out = [confusion.labels[place] for place in kept], len(confusion.labels) - len(kept)
    row_titles = column_titles = list(short_names(labels, ROW_LABEL).values())
    if len(labels) > 2 and max(map(len, labels)) > NARROW_LABEL:
        column_titles = [f"({place})" for place in range(1, len(labels) + 1)]
        row_titles = [f"{title} {number}" for title, number in zip(row_titles, column_titles, strict=True)]
    has_positive = confusion.labels[1:] == [view.results.positive_label]
    rows = [_squares(confusion.row(truth), truth, kept, left_out > 0, has_positive) for truth in kept]
    return Matrix(tag, detail, labels, row_titles, column_titles, rows, f"{left_out:,} more" if left_out else "")


def _weakest_and_their_doubles(run: RunResult, confusion: Confusion) -> list[int]:
    """The classes that are missed most, each with the one that it is most often taken for."""
    if len(confusion.labels) <= MOST_CLASSES:
        return list(range(len(confusion.labels)))
    recalls = {label: part.metrics["recall"].value for label, part in run.classes.items() if part.rows}
    kept: dict[int, None] = {}
    for label in sorted(recalls, key=lambda label: recalls[label] or 0)[:MOST_CLASSES]:
        truth = confusion.labels.index(label)
        kept |= dict.fromkeys([truth, *list(confusion.taken_for(truth))[:1]])
    return list(kept)[:MOST_CLASSES]


def _matrices(view: View, confusions: Sequence[tuple[RunResult, Confusion]]) -> list[Block]:
    leader, first = confusions[0]
    kept, matrices = _weakest_and_their_doubles(leader, first), []
    for run, confusion in confusions:
        if confusion.labels == first.labels:
            detail = "" if run.threshold is None else f"at threshold {run.threshold}"
            matrices.append(matrix(view, view.tag(run), detail, confusion, kept))
    if len(kept) == len(first.labels):
        return [Matrices(matrices)]
    which = f"These are the classes that {leader.name} misses most, and those that it takes them for."
    title = f"Matrices of {len(kept)} of the {len(first.labels):,} classes"
    return [Folded(title, [Text(f"{which} That choice favours the other runs."), Matrices(matrices)])]


def _mixups(view: View, runs: Sequence[RunResult]) -> list[Block]:
    def row(run: RunResult, each: Mixup) -> Row:
        return view.row(run, *map(Cell, (each.truth, each.predicted, count(each.count), percent(each.share))))

    most = max(MOST_MIXUPS // len(view.featured), 2)
    rows = [row(run, each) for run in runs for each in run.mixups[:most]]
    headings = [*words("Run", "Actual", "Predicted"), Heading("Rows"), Heading("Share of the class")]
    return [Table("Most confused pairs", headings, rows, follows_choice=True)] if rows else []


def section(view: View) -> Section:
    runs = [run for run in view.held if run.confusion]
    confusions = [(run, each) for run in runs if (each := run.confusion) and (each.counts or each.cells)]
    blocks = _matrices(view, confusions) if confusions else []
    # A matrix of two classes has only two kinds of mistake, and names both.
    pairs = _mixups(view, [run for run in runs if len(run.classes) > 2])
    if pairs and blocks and isinstance(blocks[0], Matrices):
        blocks.append(Folded("The commonest mistakes", pairs))
    else:
        blocks[:0] = pairs
    guide = "What each actual class was predicted to be; in a matrix, all that lies off the diagonal is a mistake."
    return Section(
        "confusion",
        "Confusion",
        guide,
        blocks and [*blocks, *of_both_sides(view), *view.which_seed(), *view.left_out(view.held)],
    )
