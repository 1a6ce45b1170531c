"""Signs that a table holds each case several times, as stacked models, seeds or quantiles do. Pooling them is wrong."""

import re
from collections.abc import Collection

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.experiment.groups import duplicate_rows
from evalreport.experiment.side_columns import unused_columns
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.categories import categories_of, dense_codes
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column

_SEED = re.compile(r"(random|rng|model|train|training|init)?seed|randomstate")
_QUANTILE = re.compile(r"(quantile|percentile)(level)?|outputtypeid|tau")
_MODEL = re.compile(
    r"(model|run|algorithm|algo|estimator|classifier|regressor|learner|method|system|config|wflow|trial|experiment|"
    r"variant|checkpoint|ckpt|epoch|step)(name|id|type|version)?|version|alpha|lambda|cp|mtry|maxdepth|nestimators|"
    r"learningrate|lr|penalty|param.+"
)
# Repeated cross-validation holds each case several times, and is one model all the same.
_REPETITION = re.compile(r"(cv)?(rep|repeat|repetition|iter|iteration|resample|fold)(id|no)?|id2?")
# A shared start of this many truths is no chance, even with two classes.
_SAME_START = 40
# With fewer rows for each value, a column describes cases; and few truths agree by chance.
FEWEST_ROWS = 10


def names_runs(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in (_SEED, _QUANTILE, _MODEL))


def refuse_stacked(entry: RunTable, id_codes: Array | None, options: Options) -> None:
    """A column that an option names means what the option says, and is left alone."""
    unused = unused_columns(entry, options)
    for name in filter(names_runs, unused):
        if _repeats_cases(entry, entry.table[name], options):
            raise stacked_error(entry, [name])
    id_column = ids.declared_id(entry.table, options)
    if id_column is None or id_codes is None or (row := ids.repeated(id_codes)) is None:
        return
    codes = dense_codes(id_codes)
    if duplicate_rows(entry, codes) == len(codes) - codes.max() - 1:
        return
    other_truth = entry.truth.disagreement(entry.truth.take(ids.positions(codes, codes)))
    if other_truth is None and not options.group and (settings := _settings(entry, codes, unused)):
        raise stacked_error(entry, settings)
    if not (options.group or options.fold or options.run_column):
        raise id_column.refuse(
            row,
            "is repeated. If its rows belong together, say how with --group, --fold or --run-column; if another "
            "column names the rows, use --id",
        )
    if other_truth is not None:
        raise id_column.refuse(
            other_truth,
            f"has two different truths. If it names groups of rows, use --group {id_column.name}; if it starts anew "
            "in each fold, use --id none",
        )


def _blocks(column: Column) -> list[Array]:
    """The rows of each value, if there are several values and each has many rows."""
    if column.cells.is_vector or not 1 < len(column.cells.encoded[1]) <= limits.RUNS:
        return []
    blocks = list(categories_of(column, limits.RUNS, "runs").rows().values())
    return blocks if len(blocks) > 1 and min(map(len, blocks)) >= FEWEST_ROWS else []


def _repeats_cases(entry: RunTable, column: Column, options: Options) -> bool:
    """A car's `model` is a feature: its values are on different cases."""
    blocks = _blocks(column)
    if not blocks or _SEED.fullmatch(name_key(column.name)) or column.name in entry.table.partition_keys:
        return bool(blocks)
    first, second, *others = blocks
    named = [entry.table[name] for name in entry.table.names if ids.names_cases(name)]
    for id_column in filter(None, [ids.declared_id(entry.table, options), *named]):
        mine, theirs = ids.joint_codes([id_column.take(first), id_column.take(second)])
        if ids.repeated(mine) is None and ids.repeated(theirs) is None:
            return bool(np.isin(mine, theirs).mean() > 0.5)
    mine, theirs = ids.joint_codes([entry.truth.column.take(first), entry.truth.column.take(second)])
    start = mine[:_SAME_START]
    is_mixed = np.count_nonzero(np.diff(start)) >= FEWEST_ROWS  # unlike truths that are sorted, or nearly all alike
    if is_mixed and np.array_equal(start, theirs[:_SAME_START]):
        return True
    return all(len(rows) == len(first) for rows in others) and np.array_equal(np.sort(mine), np.sort(theirs))


def _settings(entry: RunTable, cases: Array, unused: Collection[str]) -> list[str]:
    """The columns whose every value has all the cases, as the parameters of a tuning grid do."""
    found = []
    for name in unused:
        blocks = [] if _REPETITION.fullmatch(name_key(name)) else _blocks(entry.table[name])
        if blocks and all(np.count_nonzero(np.bincount(cases[rows])) == cases.max() + 1 for rows in blocks):
            found.append(name)
    return found


def stacked_error(entry: RunTable, names: list[str]) -> EvalReportError:
    name, source = names[0], entry.table.origin.name
    start = f"{source} holds its cases once for each value of {quoted(name)}, and they cannot be pooled."
    if _SEED.fullmatch(name_key(name)):
        return EvalReportError(
            f"{source} holds several values of {quoted(name)}, and they cannot be pooled. If they are repeats on the "
            f"same rows, use --seed {name}; if each drew its own test rows, --fold {name}; if it only describes the "
            f"rows, --slice {name}."
        )
    if _QUANTILE.fullmatch(name_key(name)):
        return EvalReportError(
            f"{start} Quantiles are no point predictions: keep only the median's rows, or score each level as a run "
            f"with --run-column {name}."
        )
    if len(names) > 1:
        return EvalReportError(
            f"{source} holds its cases once for each setting of {listing(names)}, and they cannot be pooled. Join "
            "these into one column, and name it with --run-column."
        )
    return EvalReportError(
        f"{start} If its values are models, use --run-column {name}; if repeats of one model, --seed {name}; if it "
        f"only describes the rows, --slice {name}."
    )
