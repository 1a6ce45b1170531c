"""Sources of every kind to tables: files, folders, MLflow runs and data in memory."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from evalreport.common import limits
from evalreport.common.parallel import parallel_map
from evalreport.errors import ARRAYS_HINT, EvalReportError, NoPredictionsError
from evalreport.experiment.names import is_same_path
from evalreport.experiment.parts import Part
from evalreport.experiment.roles import refuse_skipped_candidate
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.schema.recognise import header_test, prediction_test
from evalreport.schema.roles import Columns, columns_of, require, spelled
from evalreport.sources.files import Reader, folder_contents, is_one_table, split_name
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
    seed: str = ""  # its place in a list under one name


class Gatherer:
    """Turns sources into tables, and remembers what it read and what it passed over."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.reader = Reader(header_test(options), options.encoding, options.sheet)
        self.paths = [Path(options.config)] if options.config else []
        self.skipped: list[str] = []
        self.failed: list[str] = []
        self.fetched: dict[str, list[Loaded]] = {}

    def beside(self, source: Any, name: str) -> Table | None:
        """A table that an option gives, which is no run."""
        if _is_address(source):
            from evalreport.tracking.fetch import fetch

            alone = Options(tracking_uri=self.options.tracking_uri)
            if not split_address(source)[2]:
                raise EvalReportError(f"--{name} {source}: name the file too, as in runs:/RUN_ID/labels.csv.")
            loaded, *others = fetch([source], self.reader, lambda _: True, alone).by_address[source]
            if others:
                raise EvalReportError(f"--{name} {source} holds several tables. Name one of its files.")
            return loaded.table
        return None if source is None else self.open_one(source, name).table

    def open_one(self, source: Any, name: str) -> Loaded:
        if not is_path(source):
            return Loaded(read_memory(name, source), name, Source("in memory"))
        loaded = self.reader.read(Path(source))
        self.paths += loaded.paths
        return loaded

    def runs(self, sources: Sequence[Any]) -> list[Part]:
        wanted = [each for position, source in enumerate(sources, 1) for each in self._expanded(source, position)]
        if len(wanted) > limits.RUNS:
            raise EvalReportError(f"There are {len(wanted):,} sources; the limit is {limits.RUNS:,} runs.")
        joining = self._reference_to_join(wanted)
        addresses = [each.source for each in (*wanted, *joining) if _is_address(each.source)]
        of_experiment: list[Loaded] = []
        if addresses or self.options.experiment:
            from evalreport.tracking.fetch import fetch

            data = self.beside(self.options.data, "data")
            truth = self._truth_of(data) if data else None
            fetched = fetch(addresses, self.reader, prediction_test(self.options), self.options, data, truth)
            self.fetched, of_experiment, self.failed = fetched.by_address, fetched.of_experiment, fetched.failed
            self.skipped += fetched.skipped
        elif self.options.data is not None:
            raise EvalReportError(
                "--data is for logged models. Give --experiment NAME, runs:/ID or models:/NAME@ALIAS."
            )

        opened = parallel_map(self._open, wanted, stage="Opening")
        passed_over = {
            each.source.name: error for each, error in zip(wanted, opened, strict=True) if not isinstance(error, list)
        }
        refuse_skipped_candidate(list(map(str, passed_over.values())), self.options)
        self.skipped = sorted([*self.skipped, *passed_over])
        parts = [part for each in opened if isinstance(each, list) for part in each]
        parts += [Part(loaded, owner=loaded) for loaded in of_experiment]
        if not parts:
            raise EvalReportError(
                "Nothing to evaluate. Give prediction files, a folder, runs:/ID or --experiment NAME."
            )
        return parts + [replace(part, is_reference=True) for each in joining for part in self._parts(each)]

    def _truth_of(self, data: Table) -> str | None:
        """Found before any model runs, since none may be fed it."""
        options = self.options
        usual = None if options.truth else Columns.of(data, options).truth()
        if options.labels is not None:
            return spelled(data.names, options.truth) if options.truth else usual
        if not (options.truth or usual):
            raise EvalReportError(
                f"{data.origin.name}: cannot tell which column holds the truth. {columns_of(data)} "
                "Name it with --truth."
            )
        return require(data, options.truth, "--truth") if options.truth else usual

    def _reference_to_join(self, wanted: Sequence[_Wanted]) -> list[_Wanted]:
        """`--reference` as a source, unless it names one that was given."""
        reference = self.options.reference
        if reference is None or reference in self.options.name:
            return []
        if is_address(reference):
            is_given = any(_is_address(each.source) and each.source.startswith(reference) for each in wanted)
            is_shortened_id = re.fullmatch(r"runs:/[0-9a-f]{8,31}", reference)
            return [] if is_given or is_shortened_id else [_Wanted("", reference)]
        paths = [Path(each.source) for each in wanted if is_path(each.source)]
        names = [*(each.name for each in wanted), *(path.name for path in paths)]
        names += [split_name(path.name)[0] for path in paths]
        is_given = reference in names or any(is_same_path(path, reference) for path in paths)
        path = Path(reference)
        is_table_file = (split_name(path.name)[1] and path.is_file()) or (path.is_dir() and is_one_table(path))
        return [_Wanted("", reference)] if is_table_file and not is_given else []

    def _open(self, wanted: _Wanted) -> list[Part] | NoPredictionsError:
        try:
            return self._parts(wanted)
        except NoPredictionsError as error:
            if not wanted.is_optional:
                raise
            return error

    def _parts(self, wanted: _Wanted) -> list[Part]:
        name, source, is_optional, seed = wanted
        address = source if _is_address(source) else ""
        tables = self.fetched[address] if address else [self.open_one(source, f"{name}[{seed}]" if seed else name)]

        def part(loaded: Loaded) -> Part:
            # The models or splits that one address gives keep the endings that tell them apart.
            ending = re.findall(r"/[^/]*$|_[a-z]+$", loaded.name)[0] if len(tables) > 1 else ""
            loaded = replace(loaded, name=name + ending if name else loaded.name, optional=is_optional)
            return Part(loaded, owner=name if seed else loaded, seed=seed, address=address)

        return [part(loaded) for loaded in tables]

    def _expanded(self, source: Any, position: int) -> Iterator[_Wanted]:
        if isinstance(source, list | tuple) and len(source) <= limits.RUNS and all(map(_is_whole_source, source)):
            for offset, each in enumerate(source):
                yield from self._expanded(each, position + offset)
        elif isinstance(source, Mapping) and self._names_runs(source):
            for name, each in source.items():
                if _are_repeats(each):
                    yield from (_Wanted(str(name), repeat, seed=str(seed)) for seed, repeat in enumerate(each))
                else:
                    yield _Wanted(str(name), each)
        elif is_path(source) and Path(source).is_dir() and not is_one_table(Path(source)):
            files, others = folder_contents(Path(source), self.paths)
            self.skipped += [path.name for path in others]
            yield from (_Wanted("", path, is_optional=True) for path in files)
        elif not _is_whole_source(source) and hasattr(source, "__len__") and self.options.labels is None:
            raise EvalReportError(f"Source {position} is not a table. {ARRAYS_HINT}")
        else:
            yield _Wanted("" if isinstance(source, str | os.PathLike) else f"run {position}", source)

    def _names_runs(self, mapping: Mapping[Any, Any]) -> bool:
        """Not columns: its values are whole sources, or bare predictions whose truth is kept apart."""
        if all(_is_whole_source(each) or _are_repeats(each) for each in mapping.values()):
            return True
        options = self.options
        has_columns = (
            options.pred or options.score or options.proba or any(map(self.reader.is_known, map(str, mapping)))
        )
        return options.labels is not None and not has_columns


def _is_whole_source(source: object) -> bool:
    """As opposed to one column's values."""
    return isinstance(source, str | os.PathLike) or is_table(source)


def _is_address(source: object) -> bool:
    return isinstance(source, str) and is_address(source)


def _are_repeats(values: object) -> bool:
    """A list of sources, as opposed to a column of text."""

    def is_source(each: object) -> bool:
        if isinstance(each, str):
            return is_address(each) or split_name(each)[1] is not None
        return _is_whole_source(each)

    return isinstance(values, list | tuple) and 0 < len(values) <= limits.RUNS and all(map(is_source, values))
