"""All that is particular to one kind of prediction, each kind in a folder of its own."""

from importlib import import_module
from types import ModuleType

from evalreport.errors import unknown
from evalreport.schema.layouts import LAYOUTS, Layout
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.sources.table import Table
from evalreport.stats.rows import Prediction, Sample
from evalreport.tasks.reading import Reader
from evalreport.tasks.task import Task

NAMES = (
    "binary",
    "multiclass",
    "regression",
    "graded",
    "ranking",
    "multilabel",
)


def _folder(name: str) -> ModuleType:
    """Each task's folder offers its class as `TASK`, and what reads its tables as `READER`."""
    if name not in NAMES:
        raise unknown("--task: there is no task", name, NAMES)
    return import_module(f"{__name__}.{name}")


def task_named(name: str) -> type[Task]:
    task: type[Task] = _folder(name).TASK
    return task


def reader_of(name: str) -> Reader:
    reader: Reader = _folder(name).READER
    return reader


def all_layouts() -> list[Layout]:
    """In the order in which they are tried: the tasks' own, and then those with one truth for each row."""
    return [*(layout for name in NAMES for layout in reader_of(name).layouts), *LAYOUTS]


def task_options() -> frozenset[str]:
    """Those that some task does not take."""
    return frozenset().union(*(task_named(name).own_options for name in NAMES))


def read_rows(schema: Schema, table: Table) -> tuple[RunTable, Sample, Prediction]:
    """Any part of a table, by the settled schema of the whole. The run's table keeps the rows that have a truth."""
    assert schema.task
    reader = reader_of(schema.task)
    run = reader.run_table(schema, table).with_truth_only()
    for column, missing in run.missing_outputs():
        raise column.refuse(
            missing.argmax(), f"is not a usable {run.output_word}. Leaving rows out can flatter a model"
        )
    return run, reader.truth(run), reader.prediction(run)
