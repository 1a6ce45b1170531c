"""From a report's sources to an engine that holds them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from evalreport.engines.checks import refuse_options
from evalreport.engines.datasets import Dataset
from evalreport.engines.engine import Engine, UnsupportedError
from evalreport.engines.locations import TABLE, FarGatherer, is_in_spark, is_parquet, is_remote, title_of
from evalreport.engines.spark import Spark, collected
from evalreport.engines.stream import Stream
from evalreport.experiment.gather import Gatherer
from evalreport.experiment.parts import SourcePart
from evalreport.experiment.wanted import is_path
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.sources.files import run_names
from evalreport.sources.memory import from_arrow
from evalreport.sources.origin import Origin
from evalreport.sources.table import LoadedTable, Table


def fetched_whole(source: Any, name: str) -> LoadedTable:
    """From an object store or from Spark."""
    if is_remote(source):
        dataset = Dataset.at(source)
        table = from_arrow(Origin(dataset.title), dataset.whole())
        return _loaded(source, name, replace(table, partition_keys=dataset.partition_keys))
    title = source if isinstance(source, str) else name
    return _loaded(source, name, from_arrow(Origin(title), collected(title, source)))


class LargeGatherer(Gatherer):
    """Names the runs as any gatherer does, but reads no rows. Each part's table only stands for its source."""

    def __init__(self, engine: str, options: Options) -> None:
        super().__init__(options)
        self.engine = engine
        self._sources: dict[Table, Any] = {}

    def beside(self, source: Any, name: str) -> Table | None:
        whole = FarGatherer(self.options)
        table = whole.beside(source, name)
        self.paths += whole.paths
        return table

    def open_one(self, source: Any, name: str) -> LoadedTable:
        is_local = is_path(source) and not is_remote(source) and not is_in_spark(source)
        title = title_of(source) if is_path(source) else name
        if is_local and not Path(source).exists():
            return super().open_one(source, name)  # which says so
        if is_in_spark(source) and self.engine != "spark":
            raise UnsupportedError(
                f"{title} is in Spark, which the {self.engine} engine cannot read", "Use --engine spark"
            )
        if not (is_parquet(Path(source)) if is_local else is_remote(source) or is_in_spark(source)):
            raise UnsupportedError(
                f"The {self.engine} engine reads Parquet and Delta, and {title} is neither", "Save it so"
            )
        stand_in = Table(Origin(title), [], 0)
        self._sources[stand_in] = source
        self.paths += [Path(source)] if is_local else []
        return _loaded(source, name, stand_in)

    def opened(self, sources: Sequence[Any]) -> tuple[list[SourcePart], Engine]:
        """The engine has a table for each part."""
        refuse_options(self.engine, self.options)
        parts = self.runs(sources)
        for part in parts:
            if part.table not in self._sources:
                raise UnsupportedError(
                    f"The {self.engine} engine cannot read {part.address}", "Give its table's address"
                )
        held = [(part.table.origin.name, self._sources[part.table]) for part in parts]
        if self.engine == "stream":
            return parts, Stream([Dataset.at(str(source)) for _, source in held])
        return parts, Spark(held)


def _loaded(source: Any, name: str, table: Table) -> LoadedTable:
    """With no digest, which would cost another pass over all the bytes."""
    if not is_path(source):
        return LoadedTable(table, name, Source("Spark DataFrame"))
    if is_in_spark(source):
        qualified = source.removeprefix(TABLE)
        return LoadedTable(table, qualified.rpartition(".")[2], Source(source), (qualified,))
    if is_remote(source):
        stem, qualifiers = run_names(Path("/", *PurePosixPath(title_of(source)).parts[1:]))
        return LoadedTable(table, stem, Source(qualifiers[-1]), qualifiers)
    stem, qualifiers = run_names(Path(source))
    return LoadedTable(table, stem, Source(qualifiers[-1]), qualifiers, (Path(source),))
