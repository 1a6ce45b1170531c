"""Error by the size of the prediction."""

from dataclasses import replace

from evalreport.common.formatting import ABSENT, span
from evalreport.render.blocks import Block, Cell, Heading, Table, Text, words
from evalreport.render.view import View
from evalreport.results.report import RunResult

_KEY = (
    "Each run's rows are sorted by its prediction and cut into equal bands; a bias above 0 means too high. Bands of "
    "the truth would make even a perfect model look too high on small values and too low on large ones."
)


def by_size(view: View) -> list[Block]:
    runs = [run for run in view.plotted if run.bands]
    if not runs:
        return []
    most = max(len(run.bands) for run in runs)
    titles = ["Smallest", *(f"Band {place}" for place in range(2, most)), "Largest"]

    def cells(run: RunResult, key: str) -> list[Cell]:
        found = [view.cell(key, band.metrics) for band in run.bands]
        if key == "bias":  # once is enough
            ranges = (f"predicts {span(band.low, band.high, unitless=False)}" for band in run.bands)
            found = [replace(cell, notes=[text]) for cell, text in zip(found, ranges, strict=True)]
        return found + [Cell(ABSENT)] * (most - len(found))

    def table(key: str) -> Table:
        rows = [view.row(run, *cells(run, key)) for run in runs]
        caption = f"{view.definitions[key].title} by the size of the prediction"
        return Table(caption, [*words("Run"), *map(Heading, titles)], rows, follows_choice=True)

    return [*map(table, reversed(runs[0].bands[0].metrics)), Text(_KEY)]
