"""Each model on its training, validation and test rows, and under each of its seeds."""

from dataclasses import replace

from evalreport.common.formatting import ABSENT, counted
from evalreport.render.blocks import Block, Cell, Folded, Heading, Section, Table, words
from evalreport.render.view import View
from evalreport.results.report import RunResult


def _split_cell(view: View, run: RunResult, split: str, key: str) -> Cell:
    if split not in run.splits:
        return Cell(ABSENT)
    cell = view.cell(key, run.splits[split].metrics)
    if run.overfit and split == "train":
        return replace(cell, warnings=["overfit"])
    return cell


def _splits(view: View) -> list[Block]:
    rows = {name: part.rows for run in reversed(view.runs) for name, part in run.splits.items()}
    if not rows.keys() & {"train", "validation"} or len(rows) < 2:
        return []
    names = sorted(rows, key=lambda name: (name != "train", name != "validation"))
    unit, units = view.results.unit, view.results.units
    headings = [*words("Run"), *(Heading(name, counted(rows[name], unit, units)) for name in names)]

    def table(key: str) -> Table:
        cells = (view.row(run, *(_split_cell(view, run, name, key) for name in names)) for run in view.runs)
        return Table(f"{view.definitions[key].title} by split", headings, list(cells), sortable=len(view.runs) > 1)

    first, *others = map(table, view.main)
    return [first, Folded("The other main metrics by split", others)] if others else [first]


def _seeds(view: View) -> list[Block]:
    def cells(run: RunResult) -> list[Cell]:
        values = [f"{view.cell(view.primary, part.metrics).text} (seed {seed})" for seed, part in run.seeds.items()]
        return [
            view.cell(view.primary, run.metrics),
            Cell(str(len(values)), order=len(values)),
            Cell(", ".join(values)),
        ]

    rows = [view.row(run, *cells(run)) for run in view.runs if run.seeds]
    headings = [*words("Run"), Heading("Mean"), Heading("Seeds"), *words("Each seed")]
    return [Table(f"{view.definitions[view.primary].title} by seed", headings, rows)] if rows else []


def section(view: View) -> Section:
    splits, seeds = _splits(view), _seeds(view)
    title = " and ".join(["splits"] * bool(splits) + ["seeds"] * bool(seeds)).capitalize()
    guides = ["Only test rows are judged; a model that does much better on its training rows is overfit."] * bool(
        splits
    )
    guides += ["A model's score is the mean over its seeds, and its interval counts their variation."] * bool(seeds)
    return Section("splits", title, " ".join(guides), [*splits, *seeds])
