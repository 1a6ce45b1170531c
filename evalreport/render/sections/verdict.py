"""What stands beside the conclusion: the key facts, and the dot-and-interval plot."""

from typing import NamedTuple

from msgspec.structs import replace

from evalreport.formatting import count, in_sentence, percent, with_interval
from evalreport.render.blocks import Chart, Label, Series
from evalreport.render.view import DIRECTIONS, View, fitted_axis, shortened
from evalreport.results import find

MOST_DOTS = 8


class Fact(NamedTuple):
    title: str
    value: str
    detail: str = ""


def facts(view: View) -> list[Fact]:
    results, leader = view.results, view.results.leader
    found = [
        Fact("Test rows", count(results.run(results.reference).rows), f"{len(view.runs)} runs" * (len(view.runs) > 1))
    ]
    if (positive := results.positive_label) is not None:
        share = f"{count(results.class_rows.get(positive, 0))} rows, {percent(results.class_shares.get(positive, 0))}"
        found.append(Fact("Positive class", positive, share))
    elif results.class_rows:
        found.append(
            Fact(
                "Classes",
                count(len(results.class_rows)),
                f"the rarest has {percent(min(results.class_shares.values()))}",
            )
        )
    point = leader.thresholds.points[0] if leader.thresholds else None
    if point and point.tuned and point.cross_fitted:
        expected = (
            f"{key} {percent(value)}"
            for key in ("precision", "recall")
            if (value := point.cross_fitted[key].value) is not None
        )
        found.append(
            Fact(f"Threshold for {shortened(leader.name, 24)}", str(point.tuned.threshold), ", ".join(expected))
        )
    serious = len({each.code for each in results.findings if each.severity != "note"})
    return [*found, Fact("Findings", count(serious) if serious else "None", "to look into")]


def dot_plot(view: View) -> Chart | None:
    key, results = view.primary, view.results
    definition = view.definitions[key]
    scored = [run for run in view.runs if run.comparable and run.metrics[key].value is not None]
    if not scored:
        return None
    kept = {run.name for run in view.plotted}
    kept.update([run.name for run in scored if run.name not in kept][: MOST_DOTS - len(kept)])
    runs = [run for run in scored if run.name in kept]

    series, labels = [], []
    for place, run in enumerate(runs):
        value, tag, height = run.metrics[key], view.tag(run), 1 - (place + 0.72) / (len(runs) + 0.45)
        if value.low is not None and value.high is not None:
            series.append(Series([value.low, value.high], [height, height], tag, "bars"))
        series.append(Series([value.value or 0.0], [height], tag, "points"))
        role, above = view.role(run), height + 0.24 / (len(runs) + 0.45)
        labels.append(Label(0, above, shortened(run.name, 24 if role else 34) + f" ({role})" * bool(role), tag=tag))
        labels.append(Label(1, above, with_interval(replace(value, rough=False), definition.unitless), "right", tag))

    comparison = find(results.baseline_comparisons, runs[0].name, key)
    dummy = results.baseline(comparison.reference).metrics[key].value if comparison else None
    ends = [x for each in series for x in each.x]
    axis = fitted_axis(
        f"{definition.title}, {DIRECTIONS[definition.direction]}", ends + [dummy] * (dummy is not None), 0.04
    )  # type: ignore[list-item,operator]
    if dummy is not None:
        place = (dummy - axis.low) / (axis.high - axis.low)
        text = f"best dummy {view.number(key, dummy)}"
        series.insert(0, Series([dummy, dummy], [0, 1], mark="guide"))
        labels.append(
            Label(
                place + (0.012 if place < 0.5 else -0.012),
                0.1 / (len(runs) + 0.45),
                text,
                "left" if place < 0.5 else "right",
            )
        )
    title = f"{definition.title}, with {percent(results.level)} intervals"
    if len(runs) < len(scored):
        title += f" ({len(runs)} of {len(scored)} runs)"
    alt = "; ".join(f"{run.name} {with_interval(run.metrics[key], definition.unitless)}" for run in runs)
    return Chart(
        "verdict",
        title,
        f"The {in_sentence(definition)} of {alt}",
        axis,
        None,
        series,
        labels,
        (420, 66 + 42 * len(runs)),
    )
