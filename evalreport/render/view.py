"""Results as the sections see them: which runs are featured, and how a value becomes a cell."""

from collections.abc import Callable, Iterable, Sequence

from evalreport.common.direction import merit
from evalreport.common.formatting import ABSENT, number, p_value, span
from evalreport.common.limits import FEATURED_RUNS
from evalreport.render.blocks import Axis, Block, Cell, Chart, Charts, Heading, Row, Series, Tag, Text
from evalreport.results.details import Curve
from evalreport.results.report import Baseline, Results, RunResult
from evalreport.results.values import Comparison, Metrics, find

DIAGONAL = Series([0, 1], [0, 1], mark="guide")
ROUGH = "A † marks a rough interval, which rests on few rows."
SIGNS = {"better": "▲", "worse": "▼", "inconclusive": "≈"}
DIRECTIONS = {"higher": "higher is better", "lower": "lower is better", "zero": "zero is best"}
ARROWS = {"higher": "↑", "lower": "↓", "zero": "→0"}


class View:
    def __init__(self, results: Results) -> None:
        self.results, self.definitions = results, results.definitions
        self.primary, self.level = results.primary_metric, f"{100 * results.level:g}%"
        main = [key for key, each in self.definitions.items() if each.main]
        self.main = sorted(main, key=lambda key: key != self.primary)  # a saved report's keys may have been sorted
        by_name = {run.name: run for run in results.runs}
        self.runs = [by_name[name] for name in results.ranking] + [run for run in results.runs if not run.comparable]
        chosen = [results.reference, results.candidate, *(run.name for run in self.runs)]
        featured = list(dict.fromkeys(filter(None, chosen)))[:FEATURED_RUNS]
        self.featured = [run for run in self.runs if run.name in featured]
        self.plotted = [run for run in self.featured if run.comparable]
        colours = {run.name: colour for colour, run in enumerate(self.featured)}
        self._tags = {run.name: Tag(run.name, index, colours.get(run.name)) for index, run in enumerate(self.runs)}
        self._comparisons = {(each.run, each.metric): each for each in results.comparisons}

    def tag(self, run: RunResult) -> Tag:
        return self._tags[run.name]

    def against_reference(self, run: RunResult, key: str) -> Comparison | None:
        return self._comparisons.get((run.name, key))

    def role(self, run: RunResult) -> str:
        if not run.comparable:
            return "other rows"
        return "reference" if run.name == self.results.reference and len(self.runs) > 1 else ""

    def row(self, run: RunResult, *cells: Cell) -> Row:
        return Row([Cell(run.name, self.role(run), tag=self.tag(run)), *cells], self.tag(run))

    def best_baseline(self) -> Baseline | None:
        comparison = find(self.results.baseline_comparisons, self.runs[0].name, self.primary)
        return self.results.baseline(comparison.reference) if comparison else None

    def heading(self, key: str, with_direction: bool = True) -> Heading:
        definition = self.definitions[key]
        if not with_direction:
            return Heading(definition.title, hint=definition.meaning)
        direction = definition.direction
        return Heading(definition.title, DIRECTIONS[direction], definition.meaning, arrow=ARROWS[direction])

    def summary_of(self, key: str) -> str:
        """A figure's text alternative."""
        values = (f"{run.name} {self.number(key, run.metrics[key].value)}" for run in self.plotted)
        return f"{self.definitions[key].title}: {', '.join(values)}"

    def number(self, key: str, value: float | None, signed: bool = False) -> str:
        return number(value, self.definitions[key].unitless, signed)

    def cell(self, key: str, metrics: Metrics, comparison: Comparison | None = None) -> Cell:
        value, definition = metrics.get(key), self.definitions.get(key)
        if value is None or value.value is None:
            return Cell(ABSENT, hint=f"Undefined: {value.reason}" if value else "")
        unitless, direction = (definition.unitless, definition.direction) if definition else (True, "higher")
        return Cell(
            number(value.value, unitless),
            span(value.low, value.high, unitless) + ("†" if value.rough else ""),
            comparison.verdict if comparison and comparison.verdict in SIGNS else "",
            merit(value.value, direction),
            hint=self._told(comparison) if comparison and comparison.low is not None else value.reason or "",
        )

    def _told(self, comparison: Comparison) -> str:
        gap, test = self.difference_cell(comparison), f"{comparison.verdict}, p {p_value(comparison.p_value)}"
        return f"{gap.text} ({gap.detail}) against the reference: {test}"

    def difference_cell(self, comparison: Comparison) -> Cell:
        unitless = self.definitions[comparison.metric].unitless
        ends = span(comparison.low, comparison.high, unitless, signed=True)
        return Cell(number(comparison.difference, unitless, signed=True), ends, order=comparison.difference)

    def lines(
        self, curve_of: Callable[[RunResult], Curve | None], runs: Iterable[RunResult] | None = None
    ) -> list[Series]:
        """The leader is drawn last, on top."""
        curves = [(run, curve_of(run)) for run in (self.plotted if runs is None else runs)]
        return [Series(curve.x, curve.y, self.tag(run), at=curve.at) for run, curve in reversed(curves) if curve]

    def charts(self, charts: Sequence[Chart]) -> list[Block]:
        """Those that show a run, with one legend."""
        charts = [chart for chart in charts if any(series.tag for series in chart.series)]
        drawn = {series.tag for chart in charts for series in chart.series}
        return [Charts(charts, [tag for run in self.featured if (tag := self.tag(run)) in drawn])] if charts else []

    def left_out(self, shown: Sequence[RunResult]) -> list[Block]:
        if len(shown) == len(self.runs):
            return []
        which = "the leaders and the reference" if len(self.runs) > FEATURED_RUNS else "those on the reference's rows"
        return [Text(f"Shown are {len(shown)} of {len(self.runs)} runs: {which}. The JSON report holds them all.")]

    def by_scale(self) -> dict[str, list[RunResult]]:
        """Probabilities and other scores cannot share an axis."""
        kinds = dict.fromkeys(run.score_kind for run in self.plotted if run.score_kind)
        return {kind: [run for run in self.plotted if run.score_kind == kind] for kind in kinds}


def fitted_axis(label: str, values: Iterable[float], pad: float = 0.0) -> Axis:
    found = list(values) or [0.0]
    low, high = min(found), max(found)
    margin = (high - low) * pad if high - low > 1e-9 * abs(high) else abs(high) / 10 or 0.5
    return Axis(label, low - margin if low or low == high else 0.0, high + margin)
