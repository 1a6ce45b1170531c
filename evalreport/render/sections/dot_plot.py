"""The primary metric of each run with its interval, beside the best baseline."""

from evalreport.common.formatting import shortened, span
from evalreport.render.blocks import Chart, Label, Series
from evalreport.render.view import DIRECTIONS, View, fitted_axis
from evalreport.results.report import RunResult
from evalreport.results.wording import in_sentence, with_interval

MOST_DOTS = 8


def _dotted_runs(view: View, scored: list[RunResult]) -> list[RunResult]:
    """The featured runs, and as many of the next best as fit."""
    names = dict.fromkeys(run.name for run in (*view.plotted, *scored))
    kept = list(names)[:MOST_DOTS]
    return [run for run in scored if run.name in kept]


def dot_plot(view: View) -> Chart | None:
    key, definition = view.primary, view.definitions[view.primary]
    scored = [run for run in view.runs if run.comparable and run.metrics[key].value is not None]
    if not scored:
        return None
    runs = _dotted_runs(view, scored)
    row_height = 1 / (len(runs) + 0.45)  # the rest holds the baseline's label

    series, labels = [], []
    for place, run in enumerate(runs):
        value, tag, height = run.metrics[key], view.tag(run), 1 - (place + 0.72) * row_height
        if value.low is not None and value.high is not None:
            series.append(Series([value.low, value.high], [height, height], tag, "bars"))
        series.append(Series([value.value or 0.0], [height], tag, "points"))
        role, ends = view.role(run), span(value.low, value.high, definition.unitless)
        figures = view.number(key, value.value) + (f" ({ends})" if ends else "")
        room = 60 - len(figures)
        name = f"{shortened(run.name, room - 12)} ({role})" if role else shortened(run.name, room)
        above = height + 0.24 * row_height
        labels += [Label(0, above, name, tag=tag), Label(1, above, figures, "right", tag)]

    baseline = view.best_baseline()
    guessed = baseline.metrics[key].value if baseline else None
    if guessed is not None:
        # In stretches, so that it passes behind the intervals and not through the names.
        stretches = [(1 - (place + 0.96) * row_height, 1 - (place + 0.56) * row_height) for place in range(len(runs))]
        series[:0] = [Series([guessed, guessed], ends, mark="guide") for ends in [*stretches, (0, 0.5 * row_height)]]
    caption = f"{definition.title}, {DIRECTIONS[definition.direction]}"
    axis = fitted_axis(caption, (x for each in series for x in each.x), 0.04)
    if guessed is not None:
        across, text = (guessed - axis.low) / (axis.high - axis.low), f"best baseline {view.number(key, guessed)}"
        foot = 0.14 * row_height
        labels.append(Label(across + 0.012, foot, text) if across < 0.5 else Label(across - 0.012, foot, text, "right"))

    title = f"{definition.title}, with {view.level} intervals"
    if len(runs) < len(scored):
        title += f" ({len(runs)} of {len(scored)} runs)"
    values = "; ".join(f"{run.name} {with_interval(run.metrics[key], definition.unitless)}" for run in runs)
    alt = f"The {in_sentence(definition)} of {values}"
    return Chart("verdict", title, alt, axis, None, series, labels, size=(420, 66 + 42 * len(runs)))
