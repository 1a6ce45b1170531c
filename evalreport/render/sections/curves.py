"""The runs' curves, on shared plots."""

import math
from collections.abc import Sequence

from evalreport.render.blocks import Axis, Block, Chart, Folded, Guide, Section, Series
from evalreport.render.view import DIAGONAL, View, share_axis
from evalreport.results.report import RunResult

RECALL, PRECISION = share_axis("Recall"), share_axis("Precision")
ONE_PEAK = 0.8  # with this share of the rows in one bin, a linear scale would flatten the tail, where the mistakes are
OPEN_CLASSES = 4  # one row of plots; the rest fold


def named(view: View, name: str, runs: Sequence[RunResult] | None = None) -> list[Series]:
    return view.lines(lambda run: run.curves.get(name), runs)


def share_of_rows(series: Sequence[Series]) -> Axis:
    """The height of a histogram."""
    shares = [share for each in series for share in each.y if isinstance(share, float) and share]
    if shares and max(shares) > ONE_PEAK and min(shares) < 0.01:
        return Axis("Share of rows, log scale", 10.0 ** max(math.floor(math.log10(min(shares))), -5), 1, is_log=True)
    return Axis("Share of rows", 0)


def _with_own_labels(view: View, name: str, x: str, y: str) -> list[Series]:
    """The curves, and a dot where each run's own labels lie."""
    lines, dots = named(view, name), []
    for run in reversed(view.plotted):
        across, up = (run.metrics[key].value if key in run.metrics else None for key in (x, y))
        if lines and across is not None and up is not None:
            dots.append(Series([across], [up], view.tag(run), "points"))
    return lines + dots


def _guessing(view: View, label: str | None) -> list[Guide]:
    shares = view.results.class_shares
    return [Guide(y=shares[label])] if label is not None and label in shares else []


def _of_scores(view: View) -> list[Block]:
    trade_off, chance = _with_own_labels(view, "precision_recall", "recall", "precision"), view.results.positive_label
    roc = [DIAGONAL, *_with_own_labels(view, "roc", "fpr", "recall")]
    gain, flagged = [DIAGONAL, *named(view, "gain")], share_axis("Share of rows, highest scores first")
    areas, guides = view.summary_of("average_precision"), _guessing(view, chance)
    charts = [
        Chart("precision_recall", "Precision against recall", areas, RECALL, PRECISION, trade_off, guides),
        Chart("roc", "ROC", view.summary_of("roc_auc"), share_axis("False positive rate"), RECALL, roc),
        Chart("gain", "Gain", "The share of the positives found among the highest scores", flagged, RECALL, gain),
    ]
    histograms = []
    for kind, runs in view.by_scale().items():
        for side in ("positive", "negative"):
            title, alt = f"Scores of the {side} rows", f"How the {side} rows spread over the scores"
            series = named(view, f"{side}_scores", runs)
            x = share_axis("Probability") if kind == "probability" else Axis("Score")
            histograms.append(Chart(f"{side}_{kind}", title, alt, x, share_of_rows(series), series))
    return [
        *view.charts(charts, "A dot marks a run's own labels."),
        *_folded("How the scores spread", view, histograms),
    ]


def _class_chart(view: View, name: str, label: str) -> Chart:
    series = view.lines(lambda run: run.class_curves.get(label, {}).get("precision_recall"))
    runs = (run for run in view.featured if label in run.classes)
    areas = (f"{run.name} {view.cell('average_precision', run.classes[label].metrics).text}" for run in runs)
    alt = f"Average precision: {', '.join(areas)}"
    return Chart(
        name,
        f"{view.class_words[0].capitalize()} {label}",
        alt,
        RECALL,
        PRECISION,
        series,
        _guessing(view, label),
        size=(270, 220),
    )


def _of_classes(view: View) -> list[Block]:
    labels = next((list(run.class_curves) for run in view.plotted if run.class_curves), [])
    charts = [_class_chart(view, f"class_{place}", label) for place, label in enumerate(labels, 1)]
    hardest, rest = charts[:OPEN_CLASSES], charts[OPEN_CLASSES:]
    remark = f"Each {view.class_words[0]} against the rest, the leader's hardest first."
    return [*view.charts(hardest, remark), *_folded(f"The next {len(rest)} hardest", view, rest)]


def _folded(title: str, view: View, charts: Sequence[Chart]) -> list[Block]:
    blocks = view.charts(charts)
    return [Folded(title, blocks)] if blocks else []


def section(view: View) -> Section:
    blocks = [*_of_scores(view), *_of_classes(view)]
    guide = "The higher a curve stays above the dotted line of guessing, the better."
    return Section("curves", "Curves", guide, blocks and [*blocks, *view.which_seed(), *view.left_out(view.plotted)])
