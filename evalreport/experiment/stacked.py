"""Signs that a table holds each case several times, as stacked models, seeds or quantiles do. Pooling them is wrong."""

import re
from collections.abc import Collection
from functools import reduce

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
    r"clf|approach|arch|architecture|backbone|pipeline|variant|checkpoint|ckpt|epoch|step)(name|id|type|version)?|version|"
    r"alpha|lambda|cp|mtry|maxdepth|nestimators|learningrate|lr|penalty|param.+"
)
# No car or phone is called so. These values are models even where each has its own rows.
_LEARNER = re.compile(r"xgb|lgbm|lightgbm|catboost|boosting|randomforest|logistic|logreg|resnet|^(rf|sv[mc])$")
# Repeated cross-validation holds each case several times, and is one model all the same.
REPETITION = re.compile(r"(cv)?(rep|repeat|repetition|iter|iteration|resample|fold)(id|no)?|id2?")
# A shared start of this many truths is no chance, even with two classes.
_SAME_START = 40
# With fewer rows for each value, a column describes cases; and few truths agree by chance.
FEWEST_ROWS = 10


def names_runs(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in (_SEED, _QUANTILE, _MODEL))


def refuse_stacked(run_table: RunTable, id_codes: Array | None, options: Options) -> None:
    """A column that an option names means what the option says, and is left alone."""
    unused = unused_columns(run_table, options)
    if stacking := [
        name for name in filter(names_runs, unused) if _divides_runs(run_table, run_table.table[name], options)
    ]:
        raise stacked_error(run_table, _needed(run_table, stacking, options))
    id_column = ids.declared_id(run_table.table, options)
    if id_column is None or id_codes is None or (row := ids.repeated(id_codes)) is None:
        is_grouped = options.group or options.fold or any(map(ids.names_entities, unused))
        if not (id_column or is_grouped) and (settings := _between_copies(run_table, unused)):
            raise stacked_error(run_table, _needed(run_table, settings, options))
        return
    codes = dense_codes(id_codes)
    if duplicate_rows(run_table, codes) == len(codes) - codes.max() - 1:
        return
    other_truth = run_table.truth.disagreement(run_table.truth.take(ids.positions(codes, codes)))
    if other_truth is None and not options.group and (settings := _settings(run_table, codes, unused)):
        raise stacked_error(run_table, _needed(run_table, settings, options))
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


def _divides_runs(run_table: RunTable, column: Column, options: Options) -> bool:
    """A car's `model` is a feature: its values are on different cases."""
    blocks = _blocks(column)
    if not blocks or column.name in run_table.table.partition_keys:
        return bool(blocks)
    values = [name_key(column.text(rows[0])) for rows in blocks]
    are_seeds = _SEED.fullmatch(name_key(column.name)) and all(re.search(r"\d", value) for value in values)
    if are_seeds or any(map(_LEARNER.search, values)):
        return True
    first, second, *others = blocks
    named = [run_table.table[name] for name in run_table.table.names if ids.names_cases(name)]
    for id_column in filter(None, [ids.declared_id(run_table.table, options), *named]):
        mine, theirs = ids.joint_codes([id_column.take(first), id_column.take(second)])
        if ids.repeated(mine) is None and ids.repeated(theirs) is None:
            return bool(np.isin(mine, theirs).mean() > 0.5)
    mine, theirs = np.split(_truths(run_table, np.concatenate([first, second])), [len(first)])
    if is_irregular(mine[:_SAME_START]) and np.array_equal(mine[:_SAME_START], theirs[:_SAME_START]):
        return True
    return all(len(rows) == len(first) for rows in others) and np.array_equal(np.sort(mine), np.sort(theirs))


def _truths(run_table: RunTable, rows: Array) -> Array:
    truth = run_table.truth
    return truth.numbers[rows] if truth.cell_keys is None else truth.column.take(rows).select(truth.cell_keys)


def is_irregular(truths: Array) -> bool:
    """Unlike truths that are sorted, nearly all alike or in a cycle, which different cases share by design."""
    is_cycle = any(np.array_equal(truths[step:], truths[:-step]) for step in range(1, _SAME_START // 2))
    return bool(np.count_nonzero(np.diff(truths)) >= FEWEST_ROWS) and not is_cycle


def _between_copies(run_table: RunTable, unused: Collection[str]) -> list[str]:
    """If the truth is one list several times over, the columns of any name that change only between its copies."""
    rows = len(run_table)
    for copies in range(min(limits.RUNS, rows // _SAME_START), 1, -1):
        if rows % copies or not _are_alike(_truths(run_table, _starts(rows, copies)).reshape(copies, -1)):
            continue
        truths = _truths(run_table, np.arange(rows)).reshape(copies, -1)
        if _are_alike(truths) and is_irregular(truths[0]):
            names = (name for name in unused if not REPETITION.fullmatch(name_key(name)))
            blocks = {name: _blocks(run_table.table[name]) for name in names}
            return [name for name, each in blocks.items() if each and all(_fills(b, rows // copies) for b in each)]
    return []


def _starts(rows: int, copies: int) -> Array:
    return np.add.outer(np.arange(0, rows, rows // copies), np.arange(_SAME_START)).ravel()


def _are_alike(copies: Array) -> bool:
    return bool((copies == copies[0]).all())


def _fills(block: Array, length: int) -> bool:
    """Whether these rows are whole copies of that length."""
    return len(block) == length * len(np.unique(block // length))


def _settings(run_table: RunTable, cases: Array, unused: Collection[str]) -> list[str]:
    """The columns whose every value has all the cases, as the parameters of a tuning grid do."""
    found = []
    for name in unused:
        blocks = [] if REPETITION.fullmatch(name_key(name)) else _blocks(run_table.table[name])
        if blocks and all(np.count_nonzero(np.bincount(cases[rows])) == cases.max() + 1 for rows in blocks):
            found.append(name)
    return found


def _needed(run_table: RunTable, names: list[str], options: Options) -> list[str]:
    """The columns that tell the runs apart: one, if the others follow from it, as a model's parameters do."""
    codes = {name: dense_codes(ids.joint_codes([run_table.table[name]])[0]) for name in names}
    runs = reduce(ids.pair_codes, codes.values()).max()
    enough = [name for name in names if codes[name].max() == runs][:1]
    return [*filter(None, [options.run_column]), *(enough or names)]


def stacked_error(run_table: RunTable, names: list[str]) -> EvalReportError:
    """A seed or a quantile comes first, since it has a remedy of its own."""
    special = (name for name in names if _SEED.fullmatch(name_key(name)) or _QUANTILE.fullmatch(name_key(name)))
    name, source = next(special, names[0]), run_table.table.origin.name
    start = f"{source} holds predictions for each value of {quoted(name)}, and they cannot be pooled."
    if _SEED.fullmatch(name_key(name)):
        return EvalReportError(
            f"{source} holds several values of {quoted(name)}, and they cannot be pooled. If they are repeats on the "
            f"same rows, use --seed {name}; if each drew its own test rows, --fold {name}; if it only describes the "
            f"rows, --slice {name}."
        )
    if _QUANTILE.fullmatch(name_key(name)):
        return EvalReportError(
            f"{start} Quantiles are not point predictions: keep only the median's rows, or score each level as a run "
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
