"""Each ranking metric against K."""

from evalreport.render.blocks import Axis, Chart, Folded, Section
from evalreport.render.view import View

OPEN_CHARTS = 3  # one row of plots; the rest fold


def _chart(view: View, title: str) -> Chart:
    lines = view.lines(lambda run: run.retrieval.by_depth.get(title) if run.retrieval else None)
    depth = Axis("K, the number of results, log scale", 1, is_log=True)
    alt = f"{title} of the top K results, for each K. {view.summary_of(view.primary)}"
    return Chart(f"{title.lower()}_by_depth", f"{title} against K", alt, depth, Axis(f"{title}@K", 0), lines)


def section(view: View) -> Section:
    guide = "Read each plot at the number of results that your users see."
    retrieval = view.plotted[0].retrieval
    titles = [title for title, curve in retrieval.by_depth.items() if len(curve.x) > 1] if retrieval else []
    charts = [_chart(view, title) for title in titles]
    blocks = view.charts(charts[:OPEN_CHARTS])
    if rest := view.charts(charts[OPEN_CHARTS:]):
        blocks.append(Folded(" and ".join(titles[OPEN_CHARTS:]), rest))
    return Section("depth", "By the number of results", guide, blocks and [*blocks, *view.left_out(view.plotted)])
