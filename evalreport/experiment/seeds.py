"""Repeats of one model, told apart by a column, an MLflow parameter or a part of their names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evalreport.common import limits
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.experiment.parts import PlacedRun, SourcePart, cut_out, grouped
from evalreport.schema.categories import categories_of
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import columns_of, spelled
from evalreport.tracking.parameters import is_hidden


def with_seeds(parts: Sequence[SourcePart], name: str | None) -> list[SourcePart]:
    """A source that does not have the seed is a model that ran once."""
    if name is None:
        return list(parts)
    seeded = [each for part in _joined_by_parameter(list(parts), name) for each in _by_column_or_name(part, name)]
    if not any(part.seed for part in seeded):
        parameters = dict.fromkeys(key for part in parts for key in part.loaded.source.parameters)
        logged = f" The parameters are {listing(parameters, 25)}." if parameters else ""
        raise EvalReportError(
            f"--seed {name}: no source has it as a column, as a parameter, or in its name (as in rf_{name}3). "
            f"{parts[0].table.origin.name}: {columns_of(parts[0].table)}{logged}"
        )
    return seeded


def _by_column_or_name(part: SourcePart, name: str) -> list[SourcePart]:
    """A name is like `rf_seed3.csv` or `rf/seed=3/predictions.csv`; or like `rf_3.csv`, if its column says 3."""
    if part.seed:
        return [part]
    column = spelled(part.table.names, name)
    rows_of = categories_of(part.table[column], limits.RUNS, "seeds").rows() if column else {}
    if len(rows_of) > 1:
        return [replace(part.holding(part.table.take(rows)), seed=seed) for seed, rows in rows_of.items()]

    pattern = re.compile(rf"(?<![^\W\d_]){re.escape(name)}[-_= ]?(\d+)", re.IGNORECASE)
    folder = part.folder.as_posix() if part.folder else ""
    seeds = [*pattern.findall(folder), *pattern.findall(part.loaded.name), *rows_of]
    if not seeds:
        return [part]

    def unseeded(path: str) -> str:
        found = list(pattern.finditer(path))
        return cut_out(path, found[-1]) if found else path

    folder, stem = unseeded(folder), unseeded(part.loaded.name)
    if stem == part.loaded.name and rows_of:
        stem = without_seed(stem, name, seeds[-1])
    part = part.named(stem or folder.rpartition("/")[2] or "model")
    loaded = replace(part.loaded, qualifiers=tuple(map(unseeded, part.loaded.qualifiers)))
    return [replace(part, loaded=loaded, owner=("seeds", folder, loaded.name), seed=seeds[-1])]


def without_seed(run_name: str, name: str, seed: str) -> str:
    """`rf_seed3` and `rf-3` are both `rf`."""
    pattern = rf"(?:{re.escape(name)}[-_= ]?|seed[-_= ]?|(?<![^\W_])){re.escape(seed)}(?![^\W_])"
    found = list(re.finditer(pattern, run_name, re.IGNORECASE))
    return cut_out(run_name, found[-1]) if found else run_name


def _is_called(key: str, name: str) -> bool:
    """A scikit-learn pipeline puts its step's name first, as in `forest__random_state`."""
    return name_key(name) in (name_key(key), name_key(key.rpartition("__")[2]))


def _logged_seed(part: SourcePart, name: str) -> str:
    """Of several steps' seeds, each that is set."""
    parameters = part.loaded.source.parameters
    if key := spelled(parameters, name):
        return parameters[key]
    values = (value for key, value in parameters.items() if _is_called(key, name) and value != "None")
    return "/".join(dict.fromkeys(values))


def settings_beside_seed(runs: Sequence[Mapping[str, str]], seeds: Sequence[str], name: str) -> list[dict[str, str]]:
    """Each run's parameters, without the seed and those that only follow it, such as a folder or a pipeline's repr."""

    def follows_seed(key: str) -> bool:
        pairs = {(run[key], seed) for run, seed in zip(runs, seeds, strict=True) if key in run}
        values = {value for value, _ in pairs}
        if len(values) < len(pairs) or len({seed for _, seed in pairs}) < 2:
            return False
        # A sweep's learning rate is new in each run too, and so may a model's name be.
        return "seed" in key.lower() or all(
            is_hidden(value) or (re.search(r"[^\W\d]{2}", value) and without_seed(value, name, seed) != value)
            for value, seed in pairs
        )

    dropped = {key for key in set().union(*runs) if _is_called(key, name) or follows_seed(key)}
    return [{key: value for key, value in run.items() if key not in dropped} for run in runs]


def _joined_by_parameter(parts: list[SourcePart], name: str) -> list[SourcePart]:
    """Runs that are equal in all other parameters are one model."""
    seeds = {part: seed for part in parts if not part.seed and (seed := _logged_seed(part, name))}
    settings = settings_beside_seed([part.loaded.source.parameters for part in seeds], list(seeds.values()), name)
    others = dict(zip(seeds, settings, strict=True))
    keys = dict.fromkeys(key for each in others.values() for key in each)
    varying = [key for key in keys if len({each.get(key) for each in others.values()}) > 1]

    endings = {key: key.rpartition("__")[2] for key in varying}
    short = endings if len(set(endings.values())) == len(endings) else {}

    def stem(part: SourcePart) -> str:
        return without_seed(part.loaded.name, name, seeds[part])

    models: list[list[SourcePart]] = []
    for alike in grouped(others, lambda part: frozenset(others[part].items())).values():
        # Where a seed comes twice, the runs' names may still tell two models apart.
        by_stem = list(grouped(alike, stem).values())
        is_twice = len({(seeds[part], part.split) for part in alike}) < len(alike)
        are_repeats = all(len({seeds[part] for part in each}) > 1 for each in by_stem)
        models += by_stem if is_twice and are_repeats else [alike]

    has_repeats = any(len({seeds[part] for part in repeats}) > 1 for repeats in models)
    if len(set(seeds.values())) > 1 and not has_repeats:
        raise EvalReportError(
            f"--seed {name}: no two runs are repeats of one model, since they also differ in {listing(varying)}. "
            "Leave --seed out, or list each model's runs under its name in Python."
        )

    joined: dict[SourcePart, SourcePart] = {}
    for repeats in models:
        first, stems = repeats[0], set(map(stem, repeats))
        settings_text = ", ".join(
            f"{short.get(key, key)}={others[first][key]}" for key in varying if key in others[first]
        )
        title = (stem(first) if len(stems) == 1 else "") or settings_text or first.loaded.name
        for part in repeats:
            loaded = replace(
                part.loaded, name=title, qualifiers=(f"{title} ({settings_text})",) if settings_text else ()
            )
            joined[part] = replace(part, loaded=loaded, owner=("seeds", first.owner), seed=seeds[part])
    return [joined.get(part, part) for part in parts]


def refuse_unlike_seeds(runs: Sequence[PlacedRun], is_judged: bool) -> None:
    """The aligned runs of one split. Each seed may have drawn its own training and validation rows."""
    for first, *others in grouped(runs, lambda run: run.model).values():
        seen = {first.part.seed: first}
        for run in others:
            if earlier := seen.get(run.part.seed):
                raise EvalReportError(
                    f"{earlier.origin_name} and {run.origin_name} both hold the same rows' "
                    f"predictions for {_described(run)}. Leave one out, or give them names or parameters that differ."
                )
            seen[run.part.seed] = run
            if run.cohort != first.cohort and is_judged:
                raise EvalReportError(
                    f"{run.origin_name}: {_described(run)} is on other rows ({len(run.run_table):,}) than seed "
                    f"{first.part.seed} ({len(first.run_table):,}), so their mean would mix two kinds of noise. "
                    "Use --common-rows for the ids that all share. If each seed drew its own test rows, stack them in "
                    "one table and name the seed's column with --fold instead."
                )


def _described(run: PlacedRun) -> str:
    return f"seed {run.part.seed} of {quoted(run.run_table.name)}" if run.part.seed else quoted(run.run_table.name)
