"""Where the truth is: beside the predictions, or in a table of its own, as with `--labels` and `--train`."""

from dataclasses import dataclass, replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, NoPredictionsError, quoted
from evalreport.options import Options
from evalreport.schema import conventions, ids
from evalreport.schema.conventions import name_key
from evalreport.schema.first_lines import refuse_lost_header, settle_headers, settled_labels
from evalreport.schema.label_keys import keys_for_labels, shared_key
from evalreport.schema.roles import FreeColumns, no_column_for, no_such_column, require, spelled
from evalreport.schema.values import TargetValues, read_truth
from evalreport.sources.column import Column
from evalreport.sources.table import Table


@dataclass(frozen=True)
class Joined:
    """Predictions beside their truth. `prediction` is their column if none has a usual name."""

    table: Table
    truth: Column
    columns: FreeColumns
    prediction: str | None = None
    notes: tuple[str, ...] = ()
    without_truth: int = 0
    without_prediction: int = 0


def with_truth(table: Table, labels: Table | None, options: Options) -> Joined:
    if labels:
        return _join_labels(table, labels, options)
    columns = FreeColumns.of(table, options)
    has_output = columns.hint_at_predictions() or any(
        spelled(table.names, name) for name in options.pred + options.score
    )
    try:
        name = require(table, options.truth, "--truth") if options.truth else columns.without(*table.outputs).truth()
        if name is None:
            remedy = (
                "Name it with --truth, or give a file of true labels with --labels. If the rows are already scored, "
                "name the scores with --grade"
            )
            raise EvalReportError(no_column_for("the truth", table, remedy))
    except EvalReportError as error:
        raise error if has_output else NoPredictionsError(error) from None
    return Joined(table, table[name], columns.without(name))


def truth_of(labels: Table, options: Options, beside: Table | None = None) -> Column:
    """By option or usual name; or else the one column that could be it."""
    if options.truth and (name := options.truth if options.truth in labels else spelled(labels.names, options.truth)):
        return labels[name]
    columns = FreeColumns.of(
        labels, replace(options, pred=(), score=())
    )  # a submission's column has the name of the truth
    if name := columns.truth():
        return labels[name]
    if options.truth and len(labels.names) > 1:
        raise no_such_column(labels, options.truth, "--truth")
    rest = [name for name in columns.free if name_key(name) not in conventions.ID]
    if beside and len(rest) > 1 and (keys := shared_key(beside, labels)):
        rest = [name for name in rest if name != keys[1].name]
    theirs = set(map(name_key, beside.names if beside else ()))
    shared = [name for name in rest if name_key(name) in theirs]
    for candidates in (rest, shared):
        if len(candidates) == 1:
            refuse_lost_header(labels[candidates[0]], options)
            return labels[candidates[0]]
    raise EvalReportError(no_column_for("the truth", labels, "Name it with --truth"))


def training_truth(train: Table, options: Options) -> tuple[Table, Column]:
    settled = settled_labels(train, options, None)
    return settled, truth_of(settled, options)


def _join_labels(table: Table, labels: Table, options: Options) -> Joined:
    table, labels = settle_headers(table, labels, options)
    truth = truth_of(labels, options, table)
    columns = FreeColumns.of(table, replace(options, truth=None))
    id_columns = keys_for_labels(table, labels, options, [truth.name, *options.pred, *options.score])
    if id_columns:
        columns = columns.without(id_columns[0].name)
    copy, prediction = _truth_named_column(columns, truth.name)

    if prediction:
        refuse_lost_header(table[prediction], options)

    without_truth = without_prediction = 0
    if id_columns:
        found = _rows_by_id(id_columns[0], id_columns[1])
        answered = found[found >= 0]
        without_truth = table.length - len(answered)
        without_prediction = _count_unanswered(answered, id_columns[1], truth, table, options)
        table, labels = table.take(np.flatnonzero(found >= 0)), labels.take(answered)
        truth = labels[truth.name]
    elif table.length == labels.length and (
        parted := [each for each in (table, labels) if not each.is_in_written_order]
    ):
        raise EvalReportError(
            f"{parted[0].origin.name} is in several parts, so its rows have no order to join --labels by. Give both "
            "a column that names each row (--id)."
        )
    elif table.length != labels.length:
        kind = EvalReportError if prediction or columns.hint_at_predictions() else NoPredictionsError
        raise kind(
            f"{table.origin.name} has {table.length:,} rows but {labels.origin.name} (--labels) has {labels.length:,}. "
            "Give both the same rows, or an id column to join them by (--id)."
        )

    if copy:
        _refuse_two_truths(table[copy], truth)
    # What describes the rows is taken from the labels, if both tables have it.
    of_rows = (options.weight, options.group, options.fold, options.split, *options.slice)
    theirs = {spelled(table.names, name) for name in of_rows if name and spelled(labels.names, name)}
    mine = [column for column in table.columns if column.name not in theirs]
    kept = {column.name for column in mine}
    extra = [column for column in labels.columns if column.name not in kept]
    how = f"by {quoted(id_columns[0].name)}" if id_columns else "by row order"
    joined, notes = replace(table, columns=[*mine, *extra]), (f"Joined to the labels {how}.",)
    return Joined(joined, truth, replace(columns, table=table), prediction, notes, without_truth, without_prediction)


def _refuse_two_truths(copy: Column, truth: Column) -> None:
    mine, theirs = TargetValues.read(copy, {}), TargetValues.read(truth, {})
    if gaps := [each.missing for each in (mine, theirs) if each.missing is not None]:
        known = np.flatnonzero(~np.any(gaps, axis=0))
        if not len(known):
            return
        mine, theirs = mine.take(known), theirs.take(known)
    if (row := mine.disagreement(theirs)) is not None:
        raise mine.column.refuse(
            row, f"differs from the truth in {truth.cells.origin.name}. If it is the prediction, name it with --pred"
        )


def _rows_by_id(of_predictions: Column, of_labels: Column) -> Array:
    """For each prediction, its row among the labels, or -1."""
    mine, theirs = ids.joint_codes([of_predictions, of_labels])
    if (row := ids.repeated(theirs)) is not None:
        raise of_labels.refuse(row, "is repeated. A file of labels needs one row for each id")
    found = ids.positions(mine, theirs)
    if (found < 0).all():
        raise of_predictions.refuse(0, f"is not in {of_labels.cells.origin.name}, nor is any other id. Check --id")
    return found


def _count_unanswered(answered: Array, label_ids: Column, truth: Column, predictions: Table, options: Options) -> int:
    """The labels that no prediction answers. A row without a truth needs none."""
    unanswered = np.bincount(answered, minlength=len(truth.cells.data if truth.rows is None else truth.rows)) == 0
    if unanswered.any() and (missing := read_truth(truth, {}, options.task).missing) is not None:
        unanswered &= ~missing
    if unanswered.any() and not (options.drop_missing or options.common_rows):
        raise label_ids.refuse(
            unanswered.argmax(),
            f"has no prediction in {predictions.origin.name} ({unanswered.sum():,} in all). Leaving rows out can "
            "flatter a model; --drop-missing does so",
        )
    return int(unanswered.sum())


def _truth_named_column(columns: FreeColumns, truth: str) -> tuple[str | None, str | None]:
    """Among the predictions: a copy of the truth, and a column that can only be the prediction, as in a submission."""
    copies = columns.usual(conventions.TRUTH) if len(columns.table.names) > 1 else []
    rest = [name for name in columns.free if name not in copies and name_key(name) not in conventions.ID]
    alike = [name for name in rest if name_key(name) in (name_key(truth), *conventions.LOOSE_TRUTH)]
    if columns.hint_at_predictions() or any("score" in name.lower() for name in rest):
        return next(iter(copies), None), None
    candidates = alike or rest or copies
    only = candidates[0] if len(candidates) == 1 else None
    return next((name for name in copies if name != only), None), only
