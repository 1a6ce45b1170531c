"""The names of the runs, and the runs that options name."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from evalreport.errors import EvalReportError, listing, unknown
from evalreport.experiment.parts import PlacedRun, grouped
from evalreport.schema.run_table import RunTable


class Lineup:
    """The models, in the order given."""

    def __init__(self, runs: Sequence[PlacedRun], given: Sequence[str]) -> None:
        self._runs = runs
        self.names = _run_names([each[0].run_table for each in grouped(runs, lambda run: run.model).values()], given)

    def index_of(self, wanted: str, flag: str) -> int:
        """By name, or else by path, address, or MLflow run id or its first eight digits."""
        if wanted in self.names:
            return self.names.index(wanted)
        run_id = wanted.removeprefix("runs:/")
        for run in self._runs:
            loaded = run.part.loaded
            if wanted == run.part.address or (loaded.paths and is_same_path(loaded.paths[0], wanted)):
                return run.model
            if len(run_id) >= 8 and (loaded.source.run_id or "").startswith(run_id):
                return run.model
        raise unknown(f"{flag}: there is no run", wanted, self.names)

    def last_given(self, model: int) -> tuple[int, int]:
        """When its newest run started, and where it stands."""
        return max((run.part.loaded.source.started or 0, at) for at, run in enumerate(self._runs) if run.model == model)


def is_same_path(path: Path, other: str) -> bool:
    return path.resolve() == Path(other).resolve()


def _run_names(run_tables: Sequence[RunTable], given: Sequence[str]) -> list[str]:
    if len(given) > len(run_tables) or len(set(given)) < len(given):
        raise EvalReportError(
            f"--name gives {listing(given)} for {len(run_tables)} runs. Give each one name of its own."
        )
    names = [*given, *(run_table.name for run_table in run_tables[len(given) :])]
    for name, count in Counter(names).items():
        if count == 1:
            continue
        alike = [index for index in range(len(given), len(names)) if names[index] == name]
        choices = [*zip(*(_qualified(run_tables[index]) for index in alike), strict=False)]
        choices.append(tuple(f"{name} ({index + 1})" for index in alike))
        chosen = next(each for each in choices if len(set(each) - set(names)) == len(alike))
        for index, distinct in zip(alike, chosen, strict=True):
            names[index] = distinct
    return names


def _qualified(run_table: RunTable) -> Sequence[str]:
    loaded = run_table.loaded
    if run_table.name == loaded.name:
        return loaded.qualifiers
    return [f"{table}/{run_table.name}" for table in (loaded.name, *loaded.qualifiers)]
