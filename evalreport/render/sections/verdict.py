"""What stands beside the conclusion: the key facts, and the dot-and-interval plot."""

from typing import NamedTuple

from evalreport.formatting import count, counted, in_sentence, number, percent, shortened, span, with_interval
from evalreport.render.blocks import Chart, Label, Series
from evalreport.render.sections.threshold import goal_of
from evalreport.render.view import DIRECTIONS, View, fitted_axis
from evalreport.results import Results, Run

MOST_DOTS = 8


class Fact(NamedTuple):
    title: str
    value: str
    detail: str = ""


def facts(results: Results) -> list[Fact]:
    runs = counted(len(results.runs), "run")
    found = [Fact("Test rows", count(results.run(results.reference).rows), runs)]
    if (positive := results.positive_label) is not None:
        rows, share = results.class_rows.get(positive, 0), results.class_shares.get(positive, 0)
        found.append(Fact("Positive class", shortened(positive, 40), f"{counted(rows, 'row')}, {percent(share)}"))
    elif results.class_rows:
        rarest = percent(min(results.class_shares.values()))
        found.append(Fact("Classes", count(len(results.class_rows)), f"the rarest has {rarest}"))
    else:
        error = number(results.leader.metrics["mae"].value, unitless=False)
        found.append(Fact("Mean absolute error", error, f"for {shortened(results.leader.name, 24)}"))

    point = results.leader.thresholds.points[0] if results.leader.thresholds else None
    if point and point.tuned and point.cross_fitted:
        expected = {key: point.cross_fitted[key].value for key in ("precision", "recall")}
        detail = ", ".join(f"{key} {percent(value)}" for key, value in expected.items() if value is not None)
        title = f"Threshold for {goal_of(point)}"
        whose = f"{shortened(results.leader.name, 24)}: " if len(results.runs) > 1 else ""
        found.append(Fact(title, str(point.tuned.threshold), f"{whose}expect {detail} on new rows"))
    return found


def findings_fact(results: Results) -> Fact:
    """So that the first screen says whether anything is wrong with the run that leads."""
    serious = [each for each in results.findings if each.severity != "note"]
    if not serious:
        return Fact("Findings", "No warnings")
    critical, warning = ({each.code for each in serious if each.severity == kind} for kind in ("critical", "warning"))
    counts = [f"{len(critical)} critical"] if critical else []
    counts += [counted(len(warning), "warning")] if warning else []
    of_leader = {each.code for each in serious if each.run in (None, results.leader.name)}
    verb = "concern" if len(of_leader) > 1 else "concerns"
    detail = f"{len(of_leader) or 'none'} {verb} {shortened(results.leader.name, 24)}" if len(results.runs) > 1 else ""
    return Fact("Findings", ", ".join(counts), detail)


def _dotted_runs(view: View, scored: list[Run]) -> list[Run]:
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
    row_height = 1 / (len(runs) + 0.45)  # the rest holds the dummy's label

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
    dummy = baseline.metrics[key].value if baseline else None
    if dummy is not None:
        # In stretches, so that it passes behind the intervals and not through the names.
        stretches = [(1 - (place + 0.96) * row_height, 1 - (place + 0.56) * row_height) for place in range(len(runs))]
        series[:0] = [Series([dummy, dummy], ends, mark="guide") for ends in [*stretches, (0, 0.5 * row_height)]]
    caption = f"{definition.title}, {DIRECTIONS[definition.direction]}"
    axis = fitted_axis(caption, (x for each in series for x in each.x), 0.04)
    if dummy is not None:
        across, text = (dummy - axis.low) / (axis.high - axis.low), f"best dummy {view.number(key, dummy)}"
        foot = 0.14 * row_height
        labels.append(Label(across + 0.012, foot, text) if across < 0.5 else Label(across - 0.012, foot, text, "right"))

    title = f"{definition.title}, with {view.level} intervals"
    if len(runs) < len(scored):
        title += f" ({len(runs)} of {len(scored)} runs)"
    values = "; ".join(f"{run.name} {with_interval(run.metrics[key], definition.unitless)}" for run in runs)
    alt = f"The {in_sentence(definition)} of {values}"
    return Chart("verdict", title, alt, axis, None, series, labels, size=(420, 66 + 42 * len(runs)))
