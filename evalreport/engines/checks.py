"""What only a pass over all the rows can show to be wrong, and what an engine refuses before it reads any."""

from itertools import combinations

import numpy as np

from evalreport.engines.engine import Engine, UnsupportedError
from evalreport.engines.origins import Origins
from evalreport.engines.passes import Passes
from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.build import Assembled
from evalreport.experiment.experiment import Experiment
from evalreport.experiment.slicing import AUTO
from evalreport.experiment.stacked import FEWEST_ROWS, stacked_error
from evalreport.options import Options, flag_of

_NEEDS_JOIN, _NEEDS_ROWS = "it would need a join", "it needs all the rows at once"
_BEYOND_BATCHES = {
    "labels": _NEEDS_JOIN,
    "common_rows": _NEEDS_JOIN,
    "query": "it needs the rows of each query together",
    "top": "it needs the exact order of the scores",
    "own_metrics": _NEEDS_ROWS,
    "experiment": "it reads only Parquet, Delta and Spark's tables",
    "data": "it runs no models",
}


def refuse_options(engine: str, options: Options) -> None:
    asked = {flag_of(name): _BEYOND_BATCHES[name] for name in options.given() if name in _BEYOND_BATCHES}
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
    """After the first pass, of the runs that the pilot shows on the same rows."""
    origins, checks, options = passes.origins, passes.checks, assembled.options
    for index, (run, origin) in enumerate(zip(assembled.runs, origins.runs, strict=True)):
        if all(run.part.split != split.name for split in assembled.experiment.test_sets):
            continue
        _refuse_stacked(assembled, passes, index)
        first = origin.cohort[0]
        both = " and ".join(dict.fromkeys([origins.title(first), origins.title(index)]))
        same_keys, same_truths = checks[index]["rows"] == checks[first]["rows"]
        if same_keys and not same_truths and origin.key and not options.history:
            raise UnsupportedError(
                f"{both}: the runs have the same values of {quoted(origin.key.name)}, but for some another truth. "
                "One id cannot have two truths",
                "Check the test sets; to find the row, join them",
            )
        if same_keys and same_truths and not np.array_equal(checks[index]["beside"], checks[first]["beside"]):
            raise UnsupportedError(
                f"{both}: the runs share their rows, but differ in the weight, cost, group, fold or slice of some",
                "Give each row one value",
            )
        seeds = [at for at in origin.cohort if assembled.runs[at].model == run.model]
        if not np.array_equal(checks[index]["rows"], checks[seeds[0]]["rows"]):
            raise EvalReportError(
                f"{origins.title(index)}: seed {run.part.seed} of {quoted(run.entry.name)} is on other rows than seed "
                f"{assembled.runs[seeds[0]].part.seed}, so their mean would mix two kinds of noise. Keep the rows that "
                "all seeds share."
            )


def _refuse_stacked(assembled: Assembled, passes: Passes, index: int) -> None:
    """As in memory: every value has equally many rows, with the same truths."""
    for held in passes.origins.runs[index].may_stack:
        blocks = np.array(passes.checks[index].part(held).values())
        is_repeated = len(np.unique(blocks[:, 0])) == 1 and len(np.unique(blocks[:, 1])) < len(blocks)
        if is_repeated and blocks[0, 0] >= FEWEST_ROWS:
            raise stacked_error(assembled.runs[index].entry, [held.name])


def refuse_unmatched(experiment: Experiment, origins: Origins, engine: Engine, options: Options) -> None:
    """Equally many rows that do not match are more often the same rows in another order than another test set."""
    if options.id or options.history or any(origin.key for origin in origins.runs):
        return
    for split in experiment.test_sets:
        for first, second in combinations(split.models, 2):
            if first.cohort is not second.cohort and len(first.cohort.sample) == len(second.cohort.sample):
                raise UnsupportedError(
                    f"{quoted(first.name)} and {quoted(second.name)} have equally many rows, but as the {engine.name} "
                    "engine reads them, not the same truths in the same order",
                    "Name the column that identifies each row with --id, add --id none if they are other rows",
                )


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
