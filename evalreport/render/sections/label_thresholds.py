"""Where each label has a score of its own: the threshold with its best F1, and what that gives."""

from collections.abc import Sequence

from evalreport.common.formatting import number, series
from evalreport.render.blocks import Block, Cell, Heading, Row, Section, Table, Text, words
from evalreport.render.view import View
from evalreport.results.report import RunResult

MOST_ROWS = 1_000  # of all runs together; the table of classes has taken most of the page's size already
TITLES = {"f1": "F1", "precision": "Precision", "recall": "Recall"}
CHOSEN_ON = {
    "validation": "were chosen on the validation rows, and are scored here on the test rows. "
    "With --threshold tuned, the whole report uses them.",
    "test": "were tuned on these rows, so they will do less well on new ones, most of all for rare labels. "
    "With validation rows (--split), they are chosen on those.",
}


def _rows(view: View, run: RunResult) -> list[Row]:
    """The label that gains most comes first."""
    gains = []
    for label, thresholds in run.class_thresholds.items():
        if cut := thresholds.recommended.tuned:
            now = run.classes[label].metrics["f1"].value
            figures = (Cell(number(each)) for each in (now, *map(cut.metrics.get, TITLES)))
            row = view.row(run, Cell(label), Cell(str(cut.threshold)), *figures)
            gains.append(((cut.metrics["f1"] or 0) - (now or 0), row))
    return [row for _, row in sorted(gains, key=lambda each: -each[0])]


def _where_chosen(runs: Sequence[RunResult]) -> list[Block]:
    names: dict[str, list[str]] = {}
    for run in runs:
        names.setdefault(next(iter(run.class_thresholds.values())).chosen_on, []).append(run.name)
    whose = {split: f" of {series(named)}" if len(names) > 1 else "" for split, named in names.items()}
    return [Text(f"The thresholds{whose[split]} {CHOSEN_ON[split]}") for split in names]


def section(view: View) -> Section:
    runs, blocks = [run for run in view.held if run.class_thresholds], list[Block]()
    if runs:
        most = max(MOST_ROWS // len(runs), 1)
        rows = [row for run in runs for row in _rows(view, run)[:most]]
        headings = [*words("Run", "Label"), *map(Heading, ("Threshold", "F1 now", *TITLES.values()))]
        blocks = [Table("Each label's threshold", headings, rows, shows_caption=False, follows_choice=True)]
        blocks += _where_chosen(runs)
        if any(len(run.class_thresholds) > most for run in runs):
            blocks.append(Text(f"These are the {most:,} labels of each run that gain most. The JSON report has all."))
        blocks += [*view.which_seed(), *view.left_out(view.held)]
    return Section("label_thresholds", "Thresholds", "For each label, the threshold with the best F1.", blocks)
