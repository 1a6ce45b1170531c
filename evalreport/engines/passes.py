"""Answers the questions of merged runs, in as few passes over the rows as their order allows.

The analysis is simply run. A question that no pass has answered yet is noted, and gets a guess from the pilot, so that
the analysis goes on and asks its other questions too. Then one pass answers them all, and the analysis is run again.
The report is that of the first round in which nothing was guessed.
"""

import gc
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from evalreport.common.parallel import on_one_thread, progress
from evalreport.engines.batches import BatchReader
from evalreport.engines.engine import Batch, Engine
from evalreport.engines.merged.grid import Grid
from evalreport.engines.merged.questions import Address, Question, signature
from evalreport.engines.merged.rows import Rows
from evalreport.engines.merged.sums import Sums
from evalreport.engines.origins import Origins
from evalreport.errors import EvalReportError
from evalreport.stats.run import Run

Result = TypeVar("Result")

# Two answer a classifier, and a baseline's median error takes four. More than this means a question that never repeats.
_MOST_PASSES = 12
_ANCHOR_ROWS = 31  # their median is a centre that a few outliers cannot move


class UnsteadyRowsError(EvalReportError):
    """Two passes saw different rows."""


@dataclass
class _Asked:
    address: Address
    anchor: Run
    questions: dict[int, Question]  # by their numbers in the pass


class Passes:
    def __init__(
        self, engine: Engine, origins: Origins, pilots: Sequence[BatchReader], levels: tuple[int, int]
    ) -> None:
        """`pilots` has, for each run, the reader of a batch that holds its pilot."""
        self.engine, self.origins, self._pilots = engine, origins, pilots
        self.levels, self.part_levels = levels
        self.grids: dict[Hashable, Grid] = {}
        self.checks: dict[int, Sums] = {}  # by run, once a pass has read it
        self.count = 0
        self._answers: dict[Hashable, Sums] = {}
        self._open: dict[Hashable, tuple[Address, Question]] = {}
        self._sampled: dict[Hashable, Rows] = {}
        self._guesses: dict[Hashable, Sums] = {}

    def settled(self, analyse: Callable[[], Result], check: Callable[[], None]) -> Result:
        """`check` is called once the first pass has read every run."""
        while self.count < _MOST_PASSES:
            if (result := self._unguessed(analyse)) is not None:
                return result
            self._pass()
            if self.count == 1:
                check()
        raise RuntimeError("The analysis asks new questions of the rows each time it is run.")

    def _unguessed(self, analyse: Callable[[], Result]) -> Result | None:
        """Its result, unless that rests on a guess."""
        quiet = progress.set(lambda *_: None)
        try:
            with on_one_thread():  # it takes a second, and each further thread would take 100 MB
                result = analyse()
        except Exception:  # guesses may fit neither each other nor the true totals; a real fault comes again
            if self._open:
                return None
            raise
        finally:
            progress.reset(quiet)
        return None if self._guesses else result

    def pilot_of(self, address: Address) -> Rows:
        """Where the pilot has none of the rows, others stand in."""
        if (name := signature(address)) not in self._sampled:
            reader = self._pilots[address.run]
            rows = reader.rows(address) or reader.rows(address._replace(part=None)) or reader.rows(Address(address.run))
            assert rows
            self._sampled.setdefault(name, rows)
        return self._sampled[name]

    def pilot_left_out(self, run: int) -> tuple[int, int, int]:
        return self._pilots[run].left_out(run)

    def _anchor(self, address: Address) -> Run:
        pilot = self.pilot_of(address)
        some = pilot.take(np.linspace(0, len(pilot.sample) - 1, _ANCHOR_ROWS).astype(int))
        return Run(some.sample, some.prediction)

    def answer(self, address: Address, name: object, question: Callable[[], Question], is_ready: bool) -> Sums:
        key = signature([address._replace(is_fitted=False), name])
        if found := self._answers.get(key) or self._guesses.get(key):
            return found
        made, guess = question(), Sums()
        if is_ready and (self.count or not address.is_fitted):
            self._open[key] = address, made
        guess.is_guess = True
        made(replace(self.pilot_of(address), anchor=self._anchor(address)), guess)
        return self._guesses.setdefault(key, guess)

    def _pass(self) -> None:
        asked: dict[Hashable, _Asked] = {}
        for number, (address, question) in enumerate(self._open.values()):
            if (name := signature(address)) not in asked:
                asked[name] = _Asked(address, self._anchor(address), {})
            asked[name].questions[number] = question
        keys, self._open, self._guesses = list(self._open), {}, {}
        self._sampled.clear()
        gc.collect()  # the last round's runs and summaries refer to each other, and are as large as a pass
        runs = sorted({each.address.run for each in asked.values()} if self.count else range(len(self.origins.runs)))
        self.count += 1
        gather = partial(_gather, self.origins, runs, list(asked.values()), self.count == 1)
        sums = self.engine.total(gather, self.origins.columns(runs), f"Pass {self.count}")
        self._answers |= {key: sums.part(number) for number, key in enumerate(keys)}
        for run in runs:
            checks = sums.part(("checks", run))
            if "rows" not in checks or not np.array_equal(self.checks.setdefault(run, checks)["rows"], checks["rows"]):
                raise UnsteadyRowsError(
                    f"{self.origins.title(run)} gave other rows, or another order, when it was read again. Write it "
                    "to a table that does not change, and evaluate that."
                )


def _gather(
    origins: Origins, runs: Sequence[int], asked: Sequence[_Asked], is_first: bool, batch: Batch, sums: Sums
) -> None:
    reader = BatchReader(origins, batch)
    with np.errstate(all="ignore"):
        for run in filter(reader.holds, runs):
            reader.check(run, sums.part(("checks", run)), in_full=is_first)
            for each in (each for each in asked if each.address.run == run):
                if rows := reader.rows(each.address):
                    rows = replace(rows, anchor=each.anchor)
                    for number, question in each.questions.items():
                        question(rows, sums.part(number))
