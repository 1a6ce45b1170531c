"""Where it fails: slices, the worst errors, and the rows that each run fixes and breaks."""

from collections.abc import Mapping
from dataclasses import replace

from evalreport.common.formatting import ABSENT, count, number
from evalreport.render.blocks import Block, Cell, Folded, Heading, Row, Section, Table, Text, words
from evalreport.render.sections.breakdown import Breakdown
from evalreport.render.sections.found_slices import found_slices
from evalreport.render.sections.gaps import gaps_between
from evalreport.render.view import View
from evalreport.results.details import Changes
from evalreport.results.report import RunResult
from evalreport.results.values import Part

OPEN_COLUMNS = 3  # of slices; more would make the page a wall, so the rest fold
LONG_TEXT = 24  # characters; a longer one goes beneath its row, where a narrow pane still shows it


def _are_the_classes(view: View, parts: Mapping[str, Part]) -> bool:
    """Whether these slices are the truth's own classes, apart from one that may gather the smallest."""
    matching = sum(view.results.class_rows.get(name) == part.rows for name, part in parts.items())
    return matching >= max(len(parts) - 1, 2)


def _slices(view: View, column: str) -> list[Block]:
    if _are_the_classes(view, view.plotted[0].slices[column]) and view.shown("accuracy"):
        remark = (
            "Each of these slices is one class, so accuracy is that class's recall. F1 needs the other classes' rows."
        )
        return [Breakdown(view, column, lambda run: run.slices.get(column, {}), ["accuracy"]).overview(), Text(remark)]
    breakdown = Breakdown(view, column, lambda run: run.slices.get(column, {}), view.main)
    return [breakdown.overview(), *breakdown.details(), *gaps_between(view, column)]


def _all_slices(view: View) -> list[Block]:
    """Columns with a weak slice come first."""

    def is_sound(column: str) -> bool:
        return not any(part.weak for run in view.featured for part in run.slices.get(column, {}).values())

    columns = sorted(view.plotted[0].slices, key=is_sound)
    blocks = [block for column in columns[:OPEN_COLUMNS] for block in _slices(view, column)]
    for column in columns[OPEN_COLUMNS:]:
        blocks.append(
            Folded(f"By {column}{'' if is_sound(column) else ' (⚠ has a weak slice)'}", _slices(view, column))
        )
    return blocks


def _counts(each: Changes) -> dict[str, int]:
    if each.positives_mended is None or each.positives_broken is None:
        return {"Better on": each.mended, "Worse on": each.broken}
    return {
        "Misses fixed": each.positives_mended,
        "New misses": each.positives_broken,
        "False alarms fixed": each.mended - each.positives_mended,
        "New false alarms": each.broken - each.positives_broken,
    }


def _changes(view: View) -> list[Block]:
    counted = [(run, _counts(run.changes)) for run in view.held if run.changes and not run.grades]
    if not counted:
        return []
    rows = [view.row(run, *(Cell(count(rows)) for rows in counts.values())) for run, counts in counted]
    headings = [*words("Run"), *map(Heading, counted[0][1])]
    return [
        Table(f"Rows that change against {view.briefly(view.results.reference)}", headings, rows, follows_choice=True)
    ]


def _outcome_columns(view: View, run: RunResult) -> dict[Heading, list[Cell]]:
    """The truth, the prediction and the score, each if some row has it."""
    mistakes = run.mistakes
    if run.grades:
        scores = [Cell(view.number(view.primary, each.score)) for each in mistakes]
        return {Heading(view.definitions[view.primary].title): scores}
    is_amount = isinstance(mistakes[0].truth, float) and isinstance(mistakes[0].predicted, float)
    is_of_any_class = bool(view.results.class_rows) and view.results.positive_label is None
    score_title = "Error" if is_amount else "Confidence" if is_of_any_class else "Score"

    def outcome(value: str | float | None) -> Cell:
        return Cell(value if isinstance(value, str) else number(value, unitless=False))

    columns = {
        Heading("Actual", numeric=is_amount): [outcome(each.truth) for each in mistakes],
        Heading("Predicted", numeric=is_amount): [outcome(each.predicted) for each in mistakes],
        Heading(score_title): [Cell(number(each.score, not is_amount, signed=is_amount)) for each in mistakes],
    }
    return {
        heading: cells for heading, cells in columns.items() if any(cell.text not in (ABSENT, "") for cell in cells)
    }


def _mistakes(view: View, run: RunResult) -> Folded:
    mistakes, outcomes = run.mistakes, _outcome_columns(view, run)
    long = [name for name in mistakes[0].shown if any(len(each.shown[name]) > LONG_TEXT for each in mistakes)]
    short = [name for name in mistakes[0].shown if name not in long]
    rows = []
    for each, *cells in zip(mistakes, *outcomes.values(), strict=True):
        row = Row([Cell(each.row), *cells, *(Cell(each.shown[name]) for name in short)])
        rows.append(replace(row, beneath=[(name, each.shown[name]) for name in long]))
    unit, kind = (run.grades.unit, run.grades.units) if run.grades else ("row", "errors")
    are_alike = mistakes[0].score is None and run.confusion  # one wrong class is as wrong as another
    caption = f"{'First' if are_alike else 'Worst'} {kind} of {view.tag(run).short}"
    table = Table(caption, [*words(unit.capitalize()), *outcomes, *words(*short)], rows, shows_caption=False)
    return Folded(caption, [table], view.tag(run))


def section(view: View) -> Section:
    blocks = [*found_slices(view), *_all_slices(view), *_changes(view)]
    blocks += [_mistakes(view, run) for run in view.held if run.mistakes and view.shows_rows]
    guide = f"A good average can hide a bad corner, so these are the {view.results.units} to look at before shipping."
    return Section("failures", "Where it fails", guide, blocks and [*blocks, *view.left_out(view.held)])
