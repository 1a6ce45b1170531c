"""The one line that says how the tables were read."""

import re
from collections.abc import Sequence

from evalreport.common.formatting import counted, series
from evalreport.experiment.experiment import Experiment, Model
from evalreport.experiment.reading import ColumnRoles
from evalreport.experiment.side_columns import unused_columns
from evalreport.experiment.stacked import names_runs
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.tasks.task import Task

_MEANINGFUL = re.compile(
    r"(sample|case|row|instance)?(weights?|wts)|(cv|k)?fold(id)?|resample|split|isvalid|group|cluster"
)


def read_as(experiment: Experiment, run_table: RunTable, roles: ColumnRoles, options: Options) -> str:
    """Of the reference, whose first test set is `run_table`."""
    judged = {split.name: model for split in experiment.test_sets if (model := split.model(experiment.reference))}
    clauses = [_rows(judged, experiment.task, options)]
    beside = {"training": experiment.training, "validation": experiment.validation}
    if sizes := [f"{_size(split.models[0]):,} {word}" for word, split in beside.items() if split]:
        clauses.append(f"{series(sizes)} {experiment.task.units} set aside")
    seeds = sorted({len(model.runs) for model in experiment.test_sets[0].models})
    if seeds[-1] > 1:
        clauses.append(f"{seeds[0]} to {seeds[-1]} seeds" if len(seeds) > 1 else f"{seeds[0]} seeds")
    clauses.append(roles.text.rstrip("."))
    group = next(iter(judged.values())).cohort.group_column
    if unused := list(dict.fromkeys([*roles.unused, *_meaningful(run_table, group, options)])):
        clauses.append(f"not used: {series([f'`{name}`' for name in unused], 6)}")
    return "; ".join(clauses)


def _size(model: Model) -> int:
    return len(model.cohort.sample)


def _rows(judged: dict[str, Model], task: Task, options: Options) -> str:
    (name, first), *others = judged.items()
    if others:
        sizes = [f"{each} ({_size(model):,} {task.units})" for each, model in judged.items()]
        text = f"{len(judged)} test sets, {series(sizes)}"
    else:
        text = counted(_size(first), f"{name} {task.unit}".strip(), f"{name} {task.units}".strip())
    cohort = first.cohort
    if cohort.sample.groups is not None:
        text += ", in groups" if others else f" in {counted(cohort.sample.units, 'group')}"
        text += f" by `{cohort.group_column}`"
    if cohort.folds:
        text += f", {counted(len(cohort.folds.names), 'fold')}"
    return f"{text}, weighted by `{options.weight}`" if options.weight else text


def _meaningful(run_table: RunTable, group: str, options: Options) -> Sequence[str]:
    """Unused columns that are named like a weight, a fold, a model or an entity, and that say something."""

    def divides_rows(name: str) -> bool:
        column = run_table.table[name]
        return not column.cells.is_vector and 1 < int(ids.joint_codes([column])[0].max()) + 1 < len(run_table)

    declared = ids.declared_id(run_table.table, options)
    found = []
    for name in unused_columns(run_table, options):
        if name == group or (declared and name == declared.name):
            continue
        may_group = ids.names_entities(name) and not group and _repeats_early(run_table, name)
        if _MEANINGFUL.fullmatch(name_key(name)) or ((may_group or names_runs(name)) and divides_rows(name)):
            found.append(name)
    return found


def _repeats_early(run_table: RunTable, name: str) -> bool:
    """An id with too few values to be the group repeats within its first rows."""
    head = run_table.table[name].cells.head
    return len(set(map(str, head))) < len(head)
