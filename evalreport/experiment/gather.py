"""Sources of every kind to tables: files, folders, MLflow runs and data in memory."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from evalreport.common import limits
from evalreport.common.parallel import parallel_map
from evalreport.errors import ARRAYS_HINT, EvalReportError, NoPredictionsError
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.schema.recognise import header_test, prediction_test
from evalreport.sources.files import Reader, folder_contents, parquet_parts
from evalreport.sources.memory import is_table, read_memory
from evalreport.sources.table import Loaded, Table
from evalreport.tracking.addresses import is_address, split_address


def is_path(source: object) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and not is_address(source))


def release_tables() -> None:
    """Arrow would keep the raw tables' memory for itself, just when NumPy needs it."""
    pa.default_memory_pool().release_unused()


class _Wanted(NamedTuple):
    name: str  # empty if the source has one of its own
    source: Any
    is_optional: bool = False


class Gatherer:
    """Turns sources into tables, and remembers what it read and what it passed over."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.reader = Reader(header_test(options), options.encoding, options.sheet)
        self.paths = [Path(options.config)] if options.config else []
        self.skipped: list[str] = []
        self.fetched: dict[str, Loaded] = {}

    def beside(self, source: Any, name: str) -> Table | None:
        """A table that an option gives, which is no run."""
        if isinstance(source, str) and is_address(source):
            from evalreport.tracking.fetch import fetch

            alone = Options(tracking_uri=self.options.tracking_uri)
            if not split_address(source)[2]:
                raise EvalReportError(f"--{name} {source}: name the file too, as in runs:/RUN_ID/labels.csv.")
            return fetch([source], self.reader, lambda _: True, alone).by_address[source].table
        return None if source is None else self._one(source, name).table

    def _one(self, source: Any, name: str) -> Loaded:
        if not is_path(source):
            return Loaded(read_memory(name, source), name, Source("in memory"))
        loaded = self.reader.read(Path(source))
        self.paths += loaded.paths
        return loaded

    def runs(self, sources: Sequence[Any]) -> list[Loaded]:
        wanted = [each for position, source in enumerate(sources, 1) for each in self._expanded(source, position)]
        if len(wanted) > limits.RUNS:
            raise EvalReportError(f"There are {len(wanted):,} sources; the limit is {limits.RUNS:,} runs.")
        addresses = [each.source for each in wanted if isinstance(each.source, str) and is_address(each.source)]
        of_experiment: list[Loaded] = []
        if addresses or self.options.experiment:
            from evalreport.tracking.fetch import fetch

            fetched = fetch(addresses, self.reader, prediction_test(self.options), self.options)
            self.fetched, of_experiment = fetched.by_address, fetched.of_experiment
            self.skipped += fetched.skipped

        tables = [*filter(None, parallel_map(self._load, wanted, stage="Opening")), *of_experiment]
        if not tables:
            raise EvalReportError(
                "Nothing to evaluate. Give prediction files, a folder, runs:/ID or --experiment NAME."
            )
        self.skipped.sort()  # threads add to it in any order
        return tables

    def _load(self, wanted: _Wanted) -> Loaded | None:
        name, source, is_optional = wanted
        try:
            loaded = (self.fetched.get(source) if isinstance(source, str) else None) or self._one(source, name)
        except NoPredictionsError:
            if not is_optional:
                raise
            self.skipped.append(source.name)
            return None
        return replace(loaded, name=name or loaded.name, optional=is_optional)

    def _expanded(self, source: Any, position: int) -> Iterator[_Wanted]:
        if isinstance(source, list | tuple) and len(source) <= limits.RUNS and all(map(_is_whole_source, source)):
            for offset, each in enumerate(source):
                yield from self._expanded(each, position + offset)
        elif isinstance(source, Mapping) and self._names_runs(source):
            yield from (_Wanted(str(name), each) for name, each in source.items())
        elif is_path(source) and Path(source).is_dir() and not parquet_parts(Path(source)):
            files, others = folder_contents(Path(source), self.paths)
            self.skipped += [path.name for path in others]
            yield from (_Wanted("", path, is_optional=True) for path in files)
        elif not _is_whole_source(source) and hasattr(source, "__len__") and self.options.labels is None:
            raise EvalReportError(f"Source {position} is not a table. {ARRAYS_HINT}")
        else:
            yield _Wanted("" if isinstance(source, str | os.PathLike) else f"run {position}", source)

    def _names_runs(self, mapping: Mapping[Any, Any]) -> bool:
        """Not columns: its values are whole sources, or bare predictions whose truth is kept apart."""
        if all(map(_is_whole_source, mapping.values())):
            return True
        options = self.options
        has_columns = (
            options.pred or options.score or options.proba or any(map(self.reader.is_known, map(str, mapping)))
        )
        return options.labels is not None and not has_columns


def _is_whole_source(source: object) -> bool:
    """As opposed to one column's values."""
    return isinstance(source, str | os.PathLike) or is_table(source)
