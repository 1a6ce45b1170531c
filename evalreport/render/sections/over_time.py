"""The score over successive runs, and over the periods of a date slice."""

from collections.abc import Sequence

from evalreport.render.blocks import Axis, Block, Chart, Guide, Section, Series, Tag
from evalreport.render.view import View
from evalreport.results.experiments import History
from evalreport.results.values import Value

SIZE = (720, 270)


def _line(values: Sequence[Value | None], tag: Tag | None, shift: float = 0.0) -> list[Series]:
    """`shift` keeps the error bars of several runs apart."""
    known = [(place + shift, each) for place, each in enumerate(values) if each and each.value is not None]
    x, y = [place for place, _ in known], [each.value or 0.0 for _, each in known]
    return [Series(x, y, tag), Series(x, y, tag, "points", y_spans=[(each.low, each.high) for _, each in known])]


def history_chart(view: View, history: History, size: tuple[int, int]) -> Chart:
    """It stands on the first screen."""
    runs, title = list(map(view.results.run, history.runs)), view.definitions[view.primary].title
    label = "Run, oldest first" + ("; dotted is the mean of the earlier ones" if history.fall else "")
    axis = Axis(label, categories=[view.tag(run).short for run in runs])
    guides = [Guide(y=history.fall.before)] if history.fall else []
    line = _line([run.metrics[view.primary] for run in runs], None)
    alt = f"{title}: " + ", ".join(f"{run.name} {view.cell(view.primary, run.metrics).text}" for run in runs)
    own_rows = "" if all(run.comparable for run in runs) else ", each on its own rows"
    return Chart("history", f"{title} by run{own_rows}", alt, axis, Axis(title), line, guides, size=size)


def _periods(view: View, column: str, place: int) -> list[Block]:
    """The primary metric, and any other that fell."""
    periods = [name for name in view.plotted[0].slices[column] if name[0].isdigit()]
    fallen = (run.falls[column].metric for run in view.featured if column in run.falls)

    def chart(key: str) -> Chart:
        series, featured = [], [run for run in view.plotted if view.is_featured(run)]
        for run in reversed(view.plotted):
            shift = (featured.index(run) - (len(featured) - 1) / 2) / 10 if run in featured else 0.0
            series += _line([run.slices[column][name].metrics[key] for name in periods], view.tag(run), shift)
        title = view.definitions[key].title
        axis, alt = Axis(column, categories=periods), f"{title} in each period, from {periods[0]} to {periods[-1]}"
        return Chart(f"periods_{place}_{key}", f"{title} by {column}", alt, axis, Axis(title), series, size=SIZE)

    return view.charts(list(map(chart, dict.fromkeys([view.primary, *fallen])))) if len(periods) > 1 else []


def section(view: View) -> Section:
    blocks = [block for place, column in enumerate(view.results.dated, 1) for block in _periods(view, column, place)]
    return Section("time", "Over time", f"Each point has its {view.level} interval; a steady fall is drift.", blocks)
