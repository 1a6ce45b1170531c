"""What mistakes cost."""

from evalreport.stats.metric import FROM_ZERO, AnyMetric, Metric
from evalreport.tasks.classification.metrics import COUNTS


def cost_metric(cost_fp: float, cost_fn: float) -> AnyMetric:
    return Metric(
        "cost",
        "Cost per row",
        "The mean cost of false alarms and misses (--cost-fp, --cost-fn, by default 1).",
        COUNTS,
        lambda c: (c.fp * cost_fp + c.fn * cost_fn) / c.rows,
        direction="lower",
        bounds=FROM_ZERO,
        shown_with=("cost_fp", "cost_fn"),
    )
