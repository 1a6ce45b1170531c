"""The names of the runs, and the runs that options name."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from evalreport.errors import EvalReportError, listing, unknown
from evalreport.options import Options
from evalreport.schema.entries import Entry


def run_names(entries: Sequence[Entry], given: Sequence[str]) -> list[str]:
    if len(given) > len(entries) or len(set(given)) < len(given):
        raise EvalReportError(f"--name gives {listing(given)} for {len(entries)} runs. Give each one name of its own.")
    names = [*given, *(entry.name for entry in entries[len(given) :])]
    for name, count in Counter(names).items():
        if count == 1:
            continue
        alike = [index for index in range(len(given), len(names)) if names[index] == name]
        choices = [*zip(*(_qualified(entries[index]) for index in alike), strict=False)]
        choices.append(tuple(f"{name} ({index + 1})" for index in alike))
        chosen = next(each for each in choices if len(set(each) - set(names)) == len(alike))
        for index, distinct in zip(alike, chosen, strict=True):
            names[index] = distinct
    return names


def _qualified(entry: Entry) -> Sequence[str]:
    loaded = entry.loaded
    if entry.name == loaded.name:
        return loaded.qualifiers
    return [f"{table}/{entry.name}" for table in (loaded.name, *loaded.qualifiers)]


def index_of(wanted: str, flag: str, names: list[str], entries: Sequence[Entry]) -> int:
    """By name, or else by path, or by MLflow run id or its first eight digits."""
    if wanted in names:
        return names.index(wanted)
    run_id = wanted.removeprefix("runs:/")
    for index, entry in enumerate(entries):
        if entry.loaded.paths and entry.loaded.paths[0] == Path(wanted):
            return index
        if len(run_id) >= 8 and (entry.loaded.source.run_id or "").startswith(run_id):
            return index
    raise unknown(f"{flag}: there is no run", wanted, names)


def reference_and_candidate(
    names: list[str], entries: Sequence[Entry], cohorts: list[int], options: Options
) -> tuple[int, int | None]:
    of_experiment = [
        index for index, entry in enumerate(entries) if entry.loaded.optional and entry.loaded.source.run_id
    ]
    if options.reference is not None:
        reference = index_of(options.reference, "--reference", names, entries)
    elif of_experiment and of_experiment[0] == 0:
        reference = cohorts[of_experiment[-1]]
    else:
        reference = 0
    if options.candidate is not None:
        return reference, index_of(options.candidate, "--candidate", names, entries)
    if len(names) <= 2 and not (of_experiment and options.reference is None):
        return reference, len(names) - 1 - reference
    return reference, of_experiment[-1] if of_experiment else None
