"""Which task the runs are: by option, by layout, or else by their truth and the form of their predictions."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, quoted
from evalreport.options import Options
from evalreport.schema import whole_numbers
from evalreport.schema.classes import class_labels, usual_pair
from evalreport.schema.run_table import RunTable
from evalreport.schema.values import TargetValues
from evalreport.sources.arrow_types import holds_text
from evalreport.stats.counts import ConfusionCells
from evalreport.stats.rows import Sample
from evalreport.tasks.classification.reading import scored_labels
from evalreport.tasks.multiclass.metrics import METRICS as CLASS_METRICS
from evalreport.tasks.regression.metrics import METRICS as AMOUNT_METRICS

_ENOUGH_FOR_A_HINT = 20_000  # rows; more would only cost time
_SELDOM = 0.01  # rounded measurements are hit exactly by chance; any classifier is right more often


def task_of(runs: Sequence[RunTable], options: Options) -> str:
    """The first run is the reference's test rows."""
    by_layout = {run.schema.task: run for run in reversed(runs)}
    if len(by_layout) > 1:
        kinds = (f"{run.table.origin.name} has {run.schema.layout}" for run in by_layout.values())
        raise EvalReportError(f"These runs are of different tasks: {'; '.join(kinds)}. Evaluate them separately.")
    if task := options.task or runs[0].schema.task:
        return task
    truths = [run.truth for run in runs]
    predictions = [run.predicted for run in runs if run.predicted]
    if any(truth.keys is None for truth in truths):
        _refuse_codes_as_amounts(runs)
        return "regression"
    labels = class_labels(truths, [each for each in predictions if each.keys is not None], scored_labels(runs))
    true_labels = {label for truth in truths for label in truth.counts}
    if len(true_labels) <= 2 and not _has_two_classes(true_labels, runs):
        return "regression"
    if len(labels) <= 2:
        return "binary"
    are_numbers = len(true_labels) > 2 and not any(values.words for values in (*truths, *predictions))
    return "regression" if are_numbers and _are_amounts(runs, options) else "multiclass"


def rows_of_judged_classes(run: RunTable, judged: Sequence[RunTable], options: Options) -> Array | None:
    """Of training or validation rows, if some have a truth that would turn a test of two classes into another task."""
    labels = {label for each in judged for label in each.truth.counts}
    if len(labels) != 2 or (run.truth.keys is not None and run.truth.counts.keys() <= labels):
        return None
    lacks_one = len(labels & run.truth.counts.keys()) == 1  # the other truth may then be that class, spelt otherwise
    if lacks_one or task_of(judged, options) != "binary":
        return None
    if run.truth.keys is None:
        return np.array([], int)
    return np.flatnonzero(run.truth.codes(dict.fromkeys(labels, 0)) == 0)


def _has_two_classes(labels: set[str], runs: Sequence[RunTable]) -> bool:
    """Beside two true values that are no usual pair, fractions are a score only if they could be probabilities."""
    if usual_pair(labels) or any(run.truth.words for run in runs):
        return True
    for predicted in (run.predicted for run in runs if run.predicted and run.predicted.keys is None):
        if not 0 <= predicted.numbers.min() <= predicted.numbers.max() <= 1:
            if len(labels) == 1:
                return False
            problem = "could be a score for two classes, or a measurement"
            raise predicted.column.refuse(0, f"{problem}. Say which with --task binary or --task regression")
    return True


def _are_amounts(runs: Sequence[RunTable], options: Options) -> bool:
    """Of a truth of whole numbers. A worse model never gets the other reading, at most a question."""
    truth = runs[0].truth
    predictions = [run.predicted for run in runs if run.predicted]
    has_scores = any(not run.predicted or _has_class_scores(run) for run in runs) or truth.column.cells.is_vector
    has_amounts = any(each.keys is None for each in predictions)
    if has_scores and has_amounts:
        raise _ambiguous(runs[0], "Some runs give scores for classes, and others measurements.")
    if has_scores or has_amounts:
        return has_amounts
    if (by_option := _options_ask_for_amounts(options)) is not None:
        return by_option
    counts = ((run.predicted.counts, run.truth.counts) for run in runs if run.predicted)
    is_outnumbered = any(whole_numbers.outnumber(*each) for each in counts)
    are_codes = whole_numbers.look_like_codes(truth.counts)
    has_tail = whole_numbers.have_long_tail(truth.counts)
    are_many = len(truth.counts) > whole_numbers.FEW_VALUES
    if has_tail and _in_every_run(runs, whole_numbers.hit_like_classes):
        return False
    if is_outnumbered or not are_codes:
        _refuse_codes_as_amounts(runs)
        if (has_tail or (are_codes and are_many)) and _in_every_run(runs, whole_numbers.are_blind):
            raise _ambiguous(runs[0], "Wrong predictions land anywhere.")
        return True
    if are_many and _in_every_run(runs, whole_numbers.miss_like_amounts):
        raise _ambiguous(runs[0], "They are many, and wrong predictions land close by.")
    _refuse_two_winners(runs)
    return False


def _in_every_run(runs: Sequence[RunTable], holds: Callable[[Array, Array], bool]) -> bool:
    return all(run.predicted and holds(run.truth.numbers, run.predicted.numbers) for run in runs)


def other_reading(task: str, run: RunTable, options: Options) -> str | None:
    """Ratings and small counts are read as classes, which their owner may not expect."""
    truth, predicted = run.truth, run.predicted
    is_open = task == "multiclass" and not options.task and _options_ask_for_amounts(options) is None
    if not is_open or not predicted or run.schema.scores or truth.words or predicted.words or truth.has_fractions:
        return None
    rows = np.arange(0, len(run), max(1, len(run) // _ENOUGH_FOR_A_HINT))
    if not whole_numbers.misses_show_order(truth.take(rows).numbers, predicted.take(rows).numbers):
        return None
    return f"as {len(truth.counts):,} classes (`--task regression` reads them as measurements)"


def _has_class_scores(run: RunTable) -> bool:
    """A single column called `score` may be any feature."""
    return bool(run.schema.scores and run.schema.scores.form != "single")


def _options_ask_for_amounts(options: Options) -> bool | None:
    """A metric or an option that only one of the two readings has settles it."""
    named = {key for text in (options.metric or "", *options.require) for key in re.findall(r"^\s*(\w+)", text)}
    for_classes = options.class_names or options.score or named & {metric.key for metric in CLASS_METRICS}
    for_amounts = named & {metric.key for metric in AMOUNT_METRICS}
    return bool(for_amounts) if bool(for_amounts) != bool(for_classes) else None


def _refuse_codes_as_amounts(runs: Sequence[RunTable]) -> None:
    for run in runs:
        if not run.predicted or run.predicted.words or run.truth.words:
            continue
        truth, predicted = run.truth.numbers, run.predicted.numbers
        if not run.truth.has_fractions and whole_numbers.hit_like_classes(truth, predicted):
            raise _ambiguous(run, "The predictions are often exact, and otherwise anywhere.")
        if run.truth.has_fractions and (truth == predicted).mean() > _SELDOM and _spells_a_number_twice(run.truth):
            raise _ambiguous(run, "Some differ only in their last zeros, like the codes 1.1 and 1.10.")


def _spells_a_number_twice(truth: TargetValues) -> bool:
    cells = truth.column.cells
    if not holds_text(cells.data.type) or len(cells.encoded[1]) > limits.CLASSES:
        return False
    fractions = [number for number in cells.distinct_numbers().tolist() if number % 1 > 0]
    return len(set(fractions)) < len(fractions)


def _refuse_two_winners(runs: Sequence[RunTable]) -> None:
    """Ratings and counts can be read as classes, unless the winner would then be a model with larger errors."""
    first = runs[0]
    rivals = {
        run.name: run.predicted.numbers
        for run in runs
        if run.predicted and len(run) == len(first) and run.truth.disagreement(first.truth) is None
    }
    if len(rivals) < 2:
        return
    truth = first.truth.numbers
    f1 = {name: _macro_f1(truth, predicted) for name, predicted in rivals.items()}
    squared_error = {name: np.square(truth - predicted).mean() for name, predicted in rivals.items()}
    as_classes = max(rivals, key=lambda name: (f1[name], -squared_error[name]))
    as_amounts = min(rivals, key=lambda name: (squared_error[name], -f1[name]))
    if as_classes != as_amounts and any(whole_numbers.misses_show_order(truth, each) for each in rivals.values()):
        raise _ambiguous(first, f"As classes, {quoted(as_classes)} is best; as measurements, {quoted(as_amounts)} is.")


def _macro_f1(truth: Array, predicted: Array) -> float:
    """Over the true classes, as the report has it."""
    labels = np.union1d(np.unique(truth), np.unique(predicted))
    sample = Sample(np.searchsorted(labels, truth), len(labels))
    counts = ConfusionCells(sample, np.searchsorted(labels, predicted)).whole()
    return float(counts.classes.f1[counts.classes.present].mean())


def _ambiguous(run: RunTable, reason: str) -> EvalReportError:
    return EvalReportError(
        f"{run.table.origin.name}: the numbers in {quoted(run.truth.column.name)} could be classes or measurements. "
        f"{reason} Say which with --task multiclass or --task regression."
    )
