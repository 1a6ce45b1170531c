"""Which model is the reference and which the candidate. A gate gets neither from a guess."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evalreport.common.formatting import numbers_by_value
from evalreport.errors import EvalReportError, listing
from evalreport.experiment.names import Lineup
from evalreport.experiment.parts import PlacedRun, SourcePart
from evalreport.options import Options

_REGISTERED_MODEL = re.compile(r"models:/(?!m-[0-9a-f]{32})")
# As in 31-01-2026, 1.2.2026, 12-31 or 31012026. Such dates do not sort by their numbers.
_DATE_WITHOUT_YEAR_FIRST = re.compile(
    r"(?<!\d)(?<!\d[-_.])((?<![vV=])\d\d[-_.]\d\d(?!\d)|(\d\d?[-_.]\d\d?[-_.]|\d\d[-_.]|[0-3]\d[0-3]\d)20\d\d(?!\d))"
)


class Roles(NamedTuple):
    reference: int
    candidate: int | None
    has_incumbent: bool


def in_order_of_history(parts: Sequence[SourcePart], options: Options) -> list[SourcePart]:
    """Oldest first: as given, but an experiment's runs by their start, and a folder's files by their numbers."""
    if not options.history:
        return list(parts)
    if any(part.is_from_experiment for part in parts) and all(part.loaded.source.started for part in parts):
        return sorted(parts, key=lambda part: part.loaded.source.started or 0)
    if all(part.is_from_folder for part in parts):
        _refuse_unordered_names(list(dict.fromkeys(part.loaded.name for part in parts)), options)
        return sorted(parts, key=lambda part: numbers_by_value(part.loaded.name))
    return sorted(parts, key=lambda part: not part.is_reference)


def _refuse_unordered_names(names: Sequence[str], options: Options) -> None:
    """`jan` and `feb` do not say which is the newer. Two roles that the user named do."""
    starts = {re.split(r"\d", name)[0] for name in names if re.search(r"\d", name)}
    are_numbered = len(starts) == 1 and not any(map(_DATE_WITHOUT_YEAR_FIRST.search, names))
    if len(names) > 1 and not are_numbered and not (options.candidate and (options.reference or len(names) == 2)):
        raise EvalReportError(
            f"--history needs the runs' order, and these names do not give it: {listing(names)}. Give the files one "
            "by one, oldest first, or name them like v1 and v2, or like 2026-01-31."
        )


def refuse_skipped_candidate(skipped: Sequence[str], options: Options) -> None:
    """Each of `skipped` says why a source was passed over. A gate on another run would wrongly pass."""
    if skipped and options.require and options.candidate is None:
        raise EvalReportError(
            f"{skipped[-1]} It may be the run that --require is to judge: fix it, or name another with --candidate."
        )


def roles_of(lineup: Lineup, judged: Sequence[PlacedRun], options: Options) -> Roles:
    """`judged` are the aligned runs of the first test set."""
    parts = {run.model: run.part for run in judged}
    cohorts = {run.model: run.cohort for run in judged}
    models = sorted(parts)
    reference = next((model for model in models if parts[model].is_reference), None)
    if reference is None and options.reference is not None:
        reference = lineup.index_of(options.reference, "--reference")
    if reference is None and _REGISTERED_MODEL.match(parts[0].address) and not options.history:
        reference = 0
    candidate = None if options.candidate is None else lineup.index_of(options.candidate, "--candidate")
    has_incumbent = reference is not None or bool(options.require) or options.history
    if options.require:
        listed = [model for model in models if parts[model].is_from_folder]
        _refuse_name_order(lineup.names, listed, reference, candidate, options)

    others = [model for model in models if model != reference] or models
    of_experiment = [model for model in others if parts[model].is_from_experiment]
    if candidate is None and options.history:
        candidate = others[-1]
    elif candidate is None and of_experiment:
        # A model of several seeds is as new as its newest.
        candidate = max(of_experiment, key=lineup.last_given)
    if reference is None:
        rest = [model for model in models if model != candidate] or models
        if options.history:
            reference = max((model for model in rest if model < (candidate or 0)), default=rest[0])
        elif options.require and not parts[rest[0]].loaded.optional:
            reference = rest[0]
        else:
            reference = _on_commonest_rows(rest, cohorts, candidate)
    if candidate is None and len(models) <= 2:
        candidate = len(models) - 1 - reference
    return Roles(reference, candidate, has_incumbent)


def _on_commonest_rows(models: Sequence[int], cohorts: dict[int, int], candidate: int | None) -> int:
    """The first of those that the candidate can be compared with, or else the first on the rows that most share."""
    sizes = Counter(cohorts.values())
    of_candidate = None if candidate is None else cohorts[candidate]
    return max(models, key=lambda model: (cohorts[model] == of_candidate, sizes[cohorts[model]]))


def _refuse_name_order(
    names: Sequence[str], listed: Sequence[int], reference: int | None, candidate: int | None, options: Options
) -> None:
    """`listed` are the models that a folder gave, in an order that nobody chose."""
    are_numbered = len({re.sub(r"\d+", "0", names[model]) for model in listed}) == 1
    if len(listed) < 2 or (options.history and are_numbered):
        return
    start = f"A gate cannot tell which of a folder's runs is the new one: {listing([names[each] for each in listed])}."
    if candidate is None and (reference is None or len(names) > 2):
        other_way = ", or the model in use with --reference" if len(names) == 2 else ""
        raise EvalReportError(f"{start} Name the run to judge with --candidate{other_way}.")
