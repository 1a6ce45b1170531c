"""All that is particular to one kind of prediction, each kind in a folder of its own."""

from importlib import import_module

from evalreport.errors import unknown
from evalreport.tasks.task import Task

NAMES = (
    "binary",
    "multiclass",
    "regression",
)


def task_named(name: str) -> type[Task]:
    """Each task's folder offers its class as `TASK`. It is imported only when it is needed."""
    if name not in NAMES:
        raise unknown("--task: there is no task", name, NAMES)
    task: type[Task] = import_module(f"{__name__}.{name}").TASK
    return task
