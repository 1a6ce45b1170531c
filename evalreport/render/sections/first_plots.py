"""The first screen's plots: each run's primary metric, and its paired difference from the reference."""

from collections.abc import Sequence
from typing import NamedTuple

from evalreport.common.formatting import short_names, span
from evalreport.render.blocks import Axis, Chart, Label, Series, Span
from evalreport.render.sections.over_time import history_chart
from evalreport.render.view import DIRECTIONS, SIGNS, View
from evalreport.results.report import RunResult
from evalreport.results.wording import in_sentence

WIDTH, ROW_HEIGHT, FRAME_HEIGHT = 460, 40, 70
HISTORY_SIZE = (WIDTH, 240)
ROW_LENGTH = 58  # characters of a name and its figures that fit across, in a wide font


class _Dot(NamedTuple):
    run: RunResult
    value: float
    ends: Span
    figures: str
    specks: Sequence[float] = ()


def _dot_plot(
    view: View, name: str, title: str, axis: Axis, dots: Sequence[_Dot], guide: tuple[float, str] | None
) -> Chart:
    """A row for each run: its name and figures, and beneath them its dot and interval."""
    row = 1 / (len(dots) + 0.45)  # the rest holds the guide's label
    room = ROW_LENGTH - max(len(dot.figures) + len(_role(view, dot.run)) for dot in dots)
    short = short_names((run.name for run in view.runs), max(room, 12))
    series, labels = [], []
    for place, dot in enumerate(dots):
        tag, height = view.tag(dot.run), 1 - (place + 0.72) * row
        series.append(Series([dot.value], [height], tag, "points", x_spans=[dot.ends]))
        series.append(Series(dot.specks, [height - 0.2 * row] * len(dot.specks), tag, "specks"))
        above = height + 0.26 * row
        labels.append(Label(0, above, short[dot.run.name] + _role(view, dot.run), in_frame=True, strong=True))
        labels.append(Label(1, above, dot.figures, "right", in_frame=True))
    if guide:
        at, text = guide
        # In stretches, so that it passes behind the intervals and not through the names.
        stretches = [(1 - (place + 0.98) * row, 1 - (place + 0.56) * row) for place in range(len(dots))]
        series += [Series([at, at], ends, mark="guide") for ends in [*stretches, (0, 0.45 * row)]]
        values = [at, *(end for dot in dots for end in (dot.value, *dot.ends) if end is not None)]
        is_left = at - min(values) <= max(values) - at
        labels.append(Label(at, 0.14 * row, text, "left" if is_left else "right"))
    alt = f"{title}: {'; '.join(f'{dot.run.name} {dot.figures}' for dot in dots)}"
    size = (WIDTH, FRAME_HEIGHT + ROW_HEIGHT * len(dots))
    return Chart(name, title, alt, axis, None, series, labels=labels, size=size)


def _role(view: View, run: RunResult) -> str:
    return f" ({role})" if (role := view.role(run)) else ""


def _with_ends(value: str, ends: str) -> str:
    return f"{value} ({ends})" if ends else value


def _scores(view: View, runs: Sequence[RunResult]) -> Chart:
    key, definition = view.primary, view.definitions[view.primary]
    dots = []
    for run in runs:
        value = run.metrics[key]
        figures = _with_ends(view.number(key, value.value), span(value.low, value.high, definition.unitless))
        of_seeds = [each for seed in run.seeds.values() if (each := seed.metrics[key].value) is not None]
        dots.append(_Dot(run, value.value or 0.0, (value.low, value.high), figures, of_seeds))
    baseline = view.best_baseline()
    guessed = baseline.metrics[key].value if baseline else None
    guide = None if guessed is None else (guessed, f"best baseline {view.number(key, guessed)}")
    title = f"{definition.title}, with {view.level} intervals"
    if len(runs) < len(view.results.ranking):
        title += f" ({len(runs)} of {len(view.results.ranking)} runs)"
    seeds = "; small dots are seeds" if any(dot.specks for dot in dots) else ""
    axis = Axis(f"{definition.title}, {DIRECTIONS[definition.direction]}{seeds}")
    return _dot_plot(view, "verdict", title, axis, dots, guide)


def _differences(view: View, runs: Sequence[RunResult]) -> list[Chart]:
    """Two intervals can overlap where the difference is clear, since both runs meet the same hard rows."""
    key, definition = view.primary, view.definitions[view.primary]
    dots = []
    for run in runs:
        if run.name == view.results.reference:
            dots.append(_Dot(run, 0.0, (None, None), ""))
        elif (gap := view.against_reference(run, key)) and gap.difference is not None:
            cell = view.difference_cell(gap)
            figures = f"{SIGNS.get(gap.verdict, '')} {_with_ends(cell.text, cell.detail)}".strip()
            dots.append(_Dot(run, gap.difference, (gap.low, gap.high), figures))
    if not any(dot.figures for dot in dots):
        return []
    direction = "" if definition.direction == "zero" else f", {DIRECTIONS[definition.direction]}"
    axis, guide = Axis(f"Difference in {in_sentence(definition)}{direction}"), (0.0, "no difference")
    title = f"Difference from the reference, on the same {view.results.units}"
    return [_dot_plot(view, "difference", title, axis, dots, guide)]


def first_plots(view: View) -> list[Chart]:
    runs = [run for run in view.featured if run.comparable and run.metrics[view.primary].value is not None]
    if not runs:
        return []
    if view.results.history:  # its runs may each be on their own rows, which would leave one dot
        return [history_chart(view, view.results.history, HISTORY_SIZE), *_differences(view, runs)]
    return [_scores(view, runs), *_differences(view, runs)]


def why_unclear(view: View) -> str:
    """Where a plotted difference seems clear of zero, and yet has no verdict."""
    gaps = filter(None, (view.against_reference(run, view.primary) for run in view.featured))
    seems_clear = any(gap.verdict == "inconclusive" and (gap.low or 0) * (gap.high or 0) > 0 for gap in gaps)
    if not seems_clear or len(view.results.ranking) < 3:
        return ""
    return (
        f"A difference can be clear of zero and still be marked ≈: the verdicts allow for {len(view.results.ranking)} "
        "runs being compared, and the intervals do not."
    )
