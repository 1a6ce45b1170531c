"""What only a pass over all the rows can show to be wrong, and what an engine refuses before it reads any."""

from itertools import combinations

import numpy as np

from evalreport.engines.engine import UnsupportedError
from evalreport.engines.passes import Passes
from evalreport.engines.repeats import are_blocks_alike, are_copies_alike, columns_between_copies
from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.build import Assembled
from evalreport.experiment.experiment import Experiment
from evalreport.experiment.side_columns import unused_columns
from evalreport.experiment.stacked import stacked_error
from evalreport.options import AUTO, Options, flag_of

_NEEDS_JOIN, _NEEDS_ROWS = "it would need a join", "it needs all the rows at once"
_BEYOND_BATCHES = {
    "labels": _NEEDS_JOIN,
    "common_rows": _NEEDS_JOIN,
    "query": "it needs the rows of each query together",
    "top": "it needs the exact order of the scores",
    "experiment": "it reads only Parquet, Delta and Spark's tables",
    "data": "it runs no models",
}


def refuse_options(engine: str, options: Options) -> None:
    asked = {flag_of(name): _BEYOND_BATCHES[name] for name in options.given() if name in _BEYOND_BATCHES}
    asked |= {"own metrics": _NEEDS_ROWS} if options.own_metrics else {}
    asked |= {f"--slice {AUTO}": _NEEDS_ROWS} if AUTO in options.slice else {}
    for flag, reason in asked.items():
        raise UnsupportedError(f"The {engine} engine cannot do {flag}: {reason}", "Leave it out")


def refuse_task(engine: str, experiment: Experiment) -> None:
    task = experiment.task
    if not task.adds_up:
        raise UnsupportedError(f"The {engine} engine cannot score {task.name} data")
    if any(task.ungraded(model.runs.values()) for split in experiment.test_sets for model in split.models):
        raise UnsupportedError(
            f"Some rows have no grade, and the {engine} engine cannot say what they might have changed", "Grade them"
        )


def refuse_unlike_rows(assembled: Assembled, passes: Passes) -> None:
    """After the first pass, which has summed the hashes of all rows."""
    for split in assembled.experiment.test_sets:
        judged = [index for index, run in enumerate(assembled.runs) if run.part.split == split.name]
        for index in judged:
            _refuse_stacked(assembled, passes, index)
        for first, second in combinations(judged, 2):
            _refuse_unlike(assembled, passes, first, second)


def _refuse_unlike(assembled: Assembled, passes: Passes, first: int, second: int) -> None:
    mine, theirs, options = passes.checks[first], passes.checks[second], assembled.options
    run, other, key = assembled.runs[first], assembled.runs[second], passes.origins.runs[first].key
    both = " and ".join(dict.fromkeys(map(passes.origins.title, (first, second))))
    same_keys, same_truths, same_length = mine["rows"] == theirs["rows"]
    if same_truths and run.cohort == other.cohort:
        if not np.array_equal(mine["beside"], theirs["beside"]):
            raise UnsupportedError(
                f"{both}: the runs share their rows, but differ in the weight, cost, group, fold or slice of some",
                "Give each row one value",
            )
    elif run.model == other.model:
        raise EvalReportError(
            f"{both}: seeds {run.part.seed} and {other.part.seed} of {quoted(run.run_table.name)} are on different "
            "rows, so their mean would mix two kinds of noise. Keep the rows that all seeds share."
        )
    elif key and same_keys and not (same_truths or options.history):
        raise UnsupportedError(
            f"{both}: the runs have the same values of {quoted(key.name)}, but some have different truths. One id "
            "cannot have two truths",
            "Check the test sets",
        )
    elif same_length and not (key or options.id or options.history):  # more often another order than another test set
        raise UnsupportedError(
            f"{both}: the runs have equally many rows, but as the {passes.engine.name} engine reads them, not the "
            "same cases in the same places",
            "Name the column that identifies each row with --id, add --id none if they are other rows",
        )


def _refuse_stacked(assembled: Assembled, passes: Passes, index: int) -> None:
    origin, sums, run_table = passes.origins.runs[index], passes.checks[index], assembled.runs[index].run_table
    names = [held.name for held in origin.may_stack if are_blocks_alike(sums.part(held))]
    if not names and are_copies_alike(sums.part("copies")) and (unused := unused_columns(run_table, assembled.options)):
        names = list(columns_between_copies(passes.engine, origin.table, unused, assembled.options))
    if names:
        raise stacked_error(run_table, names[:1])


def refuse_misjudged_classes(assembled: Assembled, experiment: Experiment) -> None:
    classes, reference = (
        assembled.readings.schemas[assembled.leading].classes,
        experiment.test_sets[0].model(experiment.reference),
    )
    if classes and reference and not classes.holds_for(reference.cohort.sample.class_rows.tolist()):
        raise UnsupportedError(
            "A sample of the rows misjudges how rare the rarer class is, and so which class is to be found",
            "Name it with --positive",
        )
