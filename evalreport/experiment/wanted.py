"""What kind of source each argument is, before anything is opened."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalreport.common import limits
from evalreport.experiment.names import is_same_path
from evalreport.options import Options
from evalreport.sources.files import is_one_table, split_name
from evalreport.sources.memory import is_table
from evalreport.tracking.addresses import is_address


class Wanted(NamedTuple):
    name: str  # empty if the source has one of its own
    source: Any
    is_optional: bool = False
    seed: str = ""  # its place in a list under one name


def is_path(source: object) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and not is_address(source))


def is_whole_source(source: object) -> bool:
    """As opposed to one column's values."""
    return isinstance(source, str | os.PathLike) or is_table(source)


def are_repeats(values: object) -> bool:
    """A list of sources, as opposed to a column of text."""

    def is_source(each: object) -> bool:
        if isinstance(each, str):
            return is_address(each) or split_name(each)[1] is not None
        return is_whole_source(each)

    return isinstance(values, list | tuple) and 0 < len(values) <= limits.RUNS and all(map(is_source, values))


def names_runs(mapping: Mapping[Any, Any], is_column: Callable[[str], bool], options: Options) -> bool:
    """Not columns: its values are whole sources, or bare predictions whose truth is kept apart."""
    if all(is_whole_source(each) or are_repeats(each) for each in mapping.values()):
        return True
    has_columns = options.pred or options.score or options.proba or any(map(is_column, map(str, mapping)))
    return options.labels is not None and not has_columns


def reference_to_join(wanted: Sequence[Wanted], options: Options) -> list[Wanted]:
    """`--reference` as a source, unless it names one that was given."""
    reference = options.reference
    if reference is None or reference in options.name:
        return []
    if is_address(reference):
        is_given = any(is_address(each.source) and each.source.startswith(reference) for each in wanted)
        is_shortened_id = re.fullmatch(r"runs:/[0-9a-f]{8,31}", reference)
        return [] if is_given or is_shortened_id else [Wanted("", reference)]
    paths = [Path(each.source) for each in wanted if is_path(each.source)]
    names = [*(each.name for each in wanted), *(path.name for path in paths)]
    names += [split_name(path.name)[0] for path in paths]
    is_given = reference in names or any(is_same_path(path, reference) for path in paths)
    path = Path(reference)
    is_table_file = (split_name(path.name)[1] and path.is_file()) or (path.is_dir() and is_one_table(path))
    return [Wanted("", reference)] if is_table_file and not is_given else []
