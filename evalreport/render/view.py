"""Results as the sections see them: which runs are featured, and how a value becomes a cell."""

from collections.abc import Callable, Iterable, Sequence

from evalreport.common.direction import merit
from evalreport.common.formatting import ABSENT, number, p_value, short_names, span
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
SHORT_NAME = 28  # characters, as in the headline; six such headings fit across a page, on two lines


class View:
    """`runs` are all of them, best first. `held` are those whose details the output holds, and `plotted` those of
    them that are on the reference's rows. The `featured` few show at first; on a page the reader can choose the rest.
    """

    def __init__(self, results: Results, most_held: int = FEATURED_RUNS, shows_rows: bool = True) -> None:
        self.results, self.definitions, self.shows_rows = results, results.definitions, shows_rows
        self.primary, self.level = results.primary_metric, f"{100 * results.level:g}%"
        main = [key for key, each in self.definitions.items() if each.main]
        self.main = sorted(main, key=lambda key: key != self.primary)  # a saved report's keys may have been sorted

        self._ranks = {name: rank for rank, name in enumerate(results.ranking, 1)}
        unranked = len(results.runs) + 1
        self.runs = sorted(results.runs, key=lambda run: (not run.comparable, self._ranks.get(run.name, unranked)))
        self.featured, self.held = self.foremost(FEATURED_RUNS), self.foremost(most_held)
        self.plotted = [run for run in self.held if run.comparable]

        colours = {run.name: colour for colour, run in enumerate(self.featured)}
        short = short_names((run.name for run in self.runs), SHORT_NAME)
        self._tags = {
            run.name: Tag(run.name, short[run.name], index, colours.get(run.name))
            for index, run in enumerate(self.runs)
        }
        # Longest first, since one name may be the start of another.
        self._shortened = sorted((pair for pair in short.items() if pair[0] != pair[1]), key=lambda pair: -len(pair[0]))
        self._comparisons = {(each.run, each.metric): each for each in results.comparisons}

    def foremost(self, most: int) -> list[RunResult]:
        """The reference, the candidate and as many leaders as fit, best first."""
        names = [self.results.reference, self.results.candidate, *(run.name for run in self.runs)]
        chosen = set(list(dict.fromkeys(filter(None, names)))[:most])
        return [run for run in self.runs if run.name in chosen]

    @property
    def subject(self) -> RunResult:
        """The run that the first screen is about: where there is a decision the challenger, or else the leader."""
        results = self.results
        if results.decision.action == "none":
            return results.leader
        challengers = [name for name in results.ranking if name != results.reference]
        return results.run(results.candidate or next(iter(challengers), results.reference))

    @property
    def class_words(self) -> tuple[str, str]:
        """One and several. Where no class is taken for another, a row can have many, and those are called labels."""
        leader = self.results.leader
        return ("label", "labels") if leader.classes and not leader.confusion else ("class", "classes")

    def tag(self, run: RunResult) -> Tag:
        return self._tags[run.name]

    def rank(self, run: RunResult) -> int | None:
        return self._ranks.get(run.name)

    def is_featured(self, run: RunResult) -> bool:
        return self.tag(run).colour is not None

    def against_reference(self, run: RunResult, key: str) -> Comparison | None:
        return self._comparisons.get((run.name, key))

    def role(self, run: RunResult) -> str:
        if self.results.history and run.name == self.results.history.runs[-1]:
            return "newest"
        if not run.comparable:
            return "other rows"
        if run.name == self.results.reference and len(self.runs) > 1:
            return "reference"
        return "" if self.rank(run) else "not ranked"

    def row(self, run: RunResult, *cells: Cell, whole_name: bool = False) -> Row:
        tag = self.tag(run)
        name = Cell(tag.name if whole_name else tag.short, self.role(run), tag=tag, order=-tag.index)
        return Row([name, *cells], tag, stays_last=not run.comparable)

    def briefly(self, text: str) -> str:
        """With every long name of a run in its short form."""
        for name, short in self._shortened:
            text = text.replace(name, short)
        return text

    def run_heading(self, run: RunResult) -> Heading:
        return Heading(run.name, self.role(run), tag=self.tag(run))

    def best_baseline(self) -> Baseline | None:
        comparison = find(self.results.baseline_comparisons, self.runs[0].name, self.primary)
        return self.results.baseline(comparison.reference) if comparison else None

    def heading(self, key: str, with_direction: bool = True) -> Heading:
        definition = self.definitions[key]
        if not with_direction or definition.is_descriptive:
            return Heading(definition.title, hint=definition.meaning)
        direction = definition.direction
        return Heading(definition.title, DIRECTIONS[direction], definition.meaning, arrow=ARROWS[direction])

    def shown(self, *keys: str) -> list[str]:
        """Those of the metrics that this report has."""
        return [key for key in keys if key in self.definitions and self.definitions[key].shown]

    def summary_of(self, key: str) -> str:
        """A figure's text alternative, by this metric if the report has it."""
        key = key if key in self.definitions else self.primary
        values = (f"{run.name} {self.cell(key, run.metrics).text}" for run in self.featured if run.comparable)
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
        gap = self.difference_cell(comparison)
        return f"{gap.text} ({gap.detail}) against the reference, p {p_value(comparison.p_value)}"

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

    def charts(self, charts: Sequence[Chart], remark: str = "") -> list[Block]:
        """Those that show a run, with one legend."""
        charts = [chart for chart in charts if any(series.tag for series in chart.series)]
        drawn = {series.tag for chart in charts for series in chart.series}
        legend = [tag for run in self.held if (tag := self.tag(run)) in drawn]
        return [Charts(charts, legend, remark)] if charts else []

    def left_out(self, shown: Sequence[RunResult]) -> list[Block]:
        if len(shown) == len(self.runs):
            return []
        is_cut = len(shown) < sum(run.comparable for run in self.runs)
        which = "the leaders and the reference" if is_cut else "those on the reference's rows"
        return [Text(f"This holds {len(shown)} of {len(self.runs)} runs: {which}. The JSON report has them all.")]

    def which_seed(self) -> list[Block]:
        """For sections that show one seed of each model."""
        seeds = [f"{self.tag(run).short}: {run.shown_seed}" for run in self.featured if run.shown_seed is not None]
        return [Text(f"Each model is shown by one of its seeds ({'; '.join(seeds)}).")] if seeds else []

    def by_scale(self) -> dict[str, list[RunResult]]:
        """Probabilities and other scores cannot share an axis."""
        kinds = dict.fromkeys(run.score_kind for run in self.plotted if run.score_kind)
        return {kind: [run for run in self.plotted if run.score_kind == kind] for kind in kinds}


def share_axis(label: str) -> Axis:
    return Axis(label, 0, 1)
