"""Sources of every kind to tables: files, folders, MLflow runs and data in memory."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from evalreport.common import limits
from evalreport.common.parallel import parallel_map
from evalreport.errors import ARRAYS_HINT, EvalReportError, NoPredictionsError
from evalreport.experiment.faults import faults_of
from evalreport.experiment.parts import SourcePart
from evalreport.experiment.roles import refuse_skipped_candidate
from evalreport.experiment.wanted import Wanted, are_repeats, is_path, is_whole_source, names_runs, reference_to_join
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.schema.recognise import header_test, prediction_test
from evalreport.schema.roles import FreeColumns, no_column_for, require, spelled
from evalreport.sources.files import FileReader, folder_contents, is_one_table
from evalreport.sources.memory import read_memory
from evalreport.sources.table import LoadedTable, Table
from evalreport.tracking.addresses import is_address, split_address


def release_tables() -> None:
    """Arrow would keep the raw tables' memory for itself, just when NumPy needs it."""
    pa.default_memory_pool().release_unused()


class Gatherer:
    """Turns sources into tables, and remembers what it read and what it passed over."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.reader = FileReader(header_test(options), options.encoding, options.sheet)
        self.paths = [Path(options.config)] if options.config else []
        self.skipped: list[str] = []
        self.failed: list[str] = []
        self.fetched: dict[str, list[LoadedTable]] = {}

    def beside(self, source: Any, name: str) -> Table | None:
        """A table that an option gives, which is no run."""
        if is_address(source):
            from evalreport.tracking.fetch import fetch

            alone = Options(tracking_uri=self.options.tracking_uri)
            if not split_address(source)[2]:
                raise EvalReportError(f"--{name} {source}: name the file too, as in runs:/RUN_ID/labels.csv.")
            loaded, *others = fetch([source], self.reader, lambda _: True, alone).by_address[source]
            if others:
                raise EvalReportError(f"--{name} {source} holds several tables. Name one of its files.")
            return loaded.table
        return None if source is None else self.open_one(source, name).table

    def open_one(self, source: Any, name: str) -> LoadedTable:
        if not is_path(source):
            return LoadedTable(read_memory(name, source), name, Source("in memory"))
        loaded = self.reader.read(Path(source))
        self.paths += loaded.paths
        return loaded

    def runs(self, sources: Sequence[Any], labels: Table | None = None) -> list[SourcePart]:
        wanted = [each for position, source in enumerate(sources, 1) for each in self._expanded(source, position)]
        if len(wanted) > limits.RUNS:
            raise EvalReportError(f"There are {len(wanted):,} sources; the limit is {limits.RUNS:,} runs.")
        joining = reference_to_join(wanted, self.options)
        addresses = [each.source for each in (*wanted, *joining) if is_address(each.source)]
        of_experiment = self._fetch(addresses, labels)

        opened = parallel_map(self._open, wanted, stage="Opening")
        passed_over = {
            each.source.name: error for each, error in zip(wanted, opened, strict=True) if not isinstance(error, list)
        }
        refuse_skipped_candidate(list(map(str, passed_over.values())), self.options)
        self.skipped = sorted([*self.skipped, *passed_over])
        parts = [part for each in opened if isinstance(each, list) for part in each]
        parts += [SourcePart(loaded, owner=loaded) for loaded in of_experiment]
        if not parts:
            raise EvalReportError(
                "Nothing to evaluate. Give prediction files, a folder, runs:/ID or --experiment NAME."
            )
        return parts + [replace(part, is_reference=True) for each in joining for part in self._parts(each)]

    def _fetch(self, addresses: Sequence[str], labels: Table | None) -> list[LoadedTable]:
        """Everything from MLflow, in one session. It keeps the addresses' tables, and returns the experiment's."""
        options = self.options
        if not addresses and not options.experiment:
            if options.data is not None:
                raise EvalReportError(
                    "--data is for logged models. Give --experiment NAME, runs:/ID or models:/NAME@ALIAS."
                )
            return []
        from evalreport.tracking.fetch import fetch

        data = self.beside(options.data, "data")
        truth = self._truth_of(data) if data else None
        find_faults = partial(faults_of, labels=labels, options=options)
        fetched = fetch(addresses, self.reader, prediction_test(options), options, data, truth, find_faults)
        self.fetched, self.failed = fetched.by_address, fetched.failed
        self.skipped += fetched.skipped
        return fetched.of_experiment

    def _truth_of(self, data: Table) -> str | None:
        """Found before any model runs, since none may be fed it."""
        options = self.options
        usual = None if options.truth else FreeColumns.of(data, options).truth()
        if options.labels is not None:
            return spelled(data.names, options.truth) if options.truth else usual
        if not (options.truth or usual):
            raise EvalReportError(no_column_for("the truth", data, "Name it with --truth"))
        return require(data, options.truth, "--truth") if options.truth else usual

    def _open(self, wanted: Wanted) -> list[SourcePart] | NoPredictionsError:
        try:
            return self._parts(wanted)
        except NoPredictionsError as error:
            if not wanted.is_optional:
                raise
            return error

    def _parts(self, wanted: Wanted) -> list[SourcePart]:
        name, source, is_optional, seed = wanted
        address = source if is_address(source) else ""
        tables = self.fetched[address] if address else [self.open_one(source, f"{name}[{seed}]" if seed else name)]

        def part(loaded: LoadedTable) -> SourcePart:
            # The models or splits that one address gives keep the endings that tell them apart.
            ending = re.findall(r"/[^/]*$|_[a-z]+$", loaded.name)[0] if len(tables) > 1 else ""
            loaded = replace(loaded, name=name + ending if name else loaded.name, optional=is_optional)
            return SourcePart(loaded, owner=name if seed else loaded, seed=seed, address=address)

        return [part(loaded) for loaded in tables]

    def _expanded(self, source: Any, position: int) -> Iterator[Wanted]:
        if isinstance(source, list | tuple) and len(source) <= limits.RUNS and all(map(is_whole_source, source)):
            for offset, each in enumerate(source):
                yield from self._expanded(each, position + offset)
        elif isinstance(source, Mapping) and names_runs(source, self.reader.is_known, self.options):
            for name, each in source.items():
                if are_repeats(each):
                    yield from (Wanted(str(name), repeat, seed=str(seed)) for seed, repeat in enumerate(each))
                else:
                    yield Wanted(str(name), each)
        elif is_path(source) and Path(source).is_dir() and not is_one_table(Path(source)):
            files, others = folder_contents(Path(source), self.paths)
            self.skipped += [path.name for path in others]
            yield from (Wanted("", path, is_optional=True) for path in files)
        elif not is_whole_source(source) and hasattr(source, "__len__") and self.options.labels is None:
            raise EvalReportError(f"Source {position} is not a table. {ARRAYS_HINT}")
        else:
            yield Wanted("" if isinstance(source, str | os.PathLike) else f"run {position}", source)
