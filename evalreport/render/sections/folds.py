"""Each fold of a cross-validation, their mean, and all rows pooled."""

from dataclasses import replace

from evalreport.common.formatting import ABSENT, count
from evalreport.render.blocks import Block, Cell, Row, Section
from evalreport.render.sections.breakdown import Breakdown
from evalreport.render.view import View
from evalreport.results.report import RunResult


def _mean(view: View, run: RunResult, key: str) -> Cell:
    if spread := run.fold_spread.get(key):
        return Cell(view.number(key, spread.mean), f"± {view.number(key, spread.deviation)}")
    return Cell(ABSENT)


def _blocks(view: View) -> list[Block]:
    keys = view.main if len(view.plotted) == 1 else [view.primary]
    columns = [(run, key) for run in view.plotted for key in keys]
    means = [Cell("mean", "± standard deviation"), Cell(""), *(_mean(view, run, key) for run, key in columns)]
    pooled = [Cell("pooled"), Cell(count(view.plotted[0].rows)), *(view.cell(key, run.metrics) for run, key in columns)]
    breakdown = Breakdown(view, "fold", lambda run: run.folds, view.main)
    overview = breakdown.overview()
    rows = [*overview.rows, Row(means, is_aside=True), Row(pooled, is_aside=True)]
    return [replace(overview, rows=rows), *breakdown.details(), *view.left_out(view.plotted)]


def section(view: View) -> Section:
    guide = "How much the result varies from fold to fold; the rest of the report pools their rows."
    return Section("folds", "Folds", guide, _blocks(view) if view.plotted[0].folds else [])
