"""Which rows are for training, for validation and for each test set: by the names of files, or by a column."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.parts import OFF, SEPARATORS, TRAIN, VALIDATION, Part, cut_out, grouped, is_judged
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.categories import MISSING, Categories, categories_of
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import no_such_column, spelled
from evalreport.sources.column import Column
from evalreport.sources.table import Table

TEST = "test"
_WORDS = {
    **dict.fromkeys(("train", "training", "trn", "trainval"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "eval"), VALIDATION),
    **dict.fromkeys(("test", "testing", "holdout", "heldout", "oot"), TEST),
}
_WORD_IN_NAME = re.compile(rf"(?<![^\W_])({'|'.join(_WORDS)})(?![^\W_])", re.IGNORECASE)
_COLUMN = re.compile(r"(data|dataset|ml)?(split|set|subset|partition|phase)(name|type)?|dataset")
_FLAG = re.compile(r"i[sn](?P<word>train|training|val|validation|test|holdout)(set)?")
_MOST_UNASKED = 8  # values of a column that is a split by its words alone; among more, these are just words
_YES, _NO = {"1", "true", "yes", "t", "y"}, {"0", "false", "no", "f", "n"}


def _meaning(value: str) -> str | None:
    """`train_2020` is training too, since to judge it would be wrong; `val_2020` may be one of several test sets."""
    words = [_WORDS[word.casefold()] for word in _WORD_IN_NAME.findall(value)]
    if words[:1] == [TRAIN] and TEST not in words:
        return TRAIN
    return _WORDS.get(name_key(value).removesuffix("set").removesuffix("data"))


def _split_named(value: str) -> str:
    """Test sets keep their names."""
    meaning = _meaning(value) or ""
    return value if is_judged(meaning) and name_key(value) != TEST else meaning


def joined_by_name(parts: Sequence[Part], options: Options) -> list[Part]:
    """`rf_train` and `rf_test` are one run, and `rf_test_abroad` is another of its test sets.

    Unless some run has two splits, such words are just parts of names.
    """
    if options.split == OFF:
        return list(parts)
    words = {part: found[-1] for part in parts if (found := list(_WORD_IN_NAME.finditer(part.loaded.name)))}

    def family(part: Part, stem: str) -> tuple[object, ...]:
        """A list under one name is one model, wherever its repeats are kept."""
        return None if part.seed else part.loaded.source.run_id or part.folder, stem

    stems = {part: cut_out(part.loaded.name, word) for part, word in words.items()}
    families = grouped(words, lambda part: family(part, stems[part]))
    splits = {part: _split_named(word[0]) for part, word in words.items()}
    for part, word in words.items():
        before = part.loaded.name[: word.start()].rstrip(SEPARATORS)
        if is_judged(splits[part]) and before != stems[part] and family(part, before) in families:
            stems[part], splits[part] = before, part.loaded.name[word.start() :]
    families = grouped(words, lambda part: family(part, stems[part]))
    if all(len({splits[part] for part in members}) == 1 for members in families.values()):
        return list(parts)

    def is_split(part: Part) -> bool:
        """Beside runs with splits, `xgb_test` is one too, but `dev baseline` is only a name."""
        has_others = len(families[family(part, stems[part])]) > 1
        return has_others or is_judged(splits[part]) or words[part].end() == len(part.loaded.name)

    def joined(part: Part) -> Part:
        name = stems[part] or (part.folder.name if part.folder else "run")
        return replace(part.named(name), owner=family(part, stems[part]), split=splits[part])

    return [joined(part) if part in words and is_split(part) else part for part in parts]


def split_column(tables: Sequence[Table], options: Options) -> str | None:
    """The one that `--split` names, or else the first that says so by its name and its words, or by its words alone."""
    if options.split:
        if options.split != OFF and not any(spelled(table.names, options.split) for table in tables):
            raise no_such_column(tables[0], options.split, "--split")
        return None if options.split == OFF else options.split
    roles = (options.truth, options.id, options.group, options.fold, options.run_column, options.seed, *options.pred)
    taken = {name_key(name) for name in roles if name}
    for table in tables:
        free = [name for name in table.names if name_key(name) not in taken]
        for name in free:
            if _FLAG.fullmatch(name_key(name)) and _as_flag(table[name]) is not None:
                return name
            if _COLUMN.fullmatch(name_key(name)) and _speaks_of_splits(_values(table[name])):
                return name
        for name, cells in table.preview().items():
            if name in free and _may_name_splits(cells) and _are_splits(_values(table[name])):
                return name
    return None


def _may_name_splits(first_cells: Sequence[object]) -> bool:
    """Spares reading the whole of every column of text."""
    distinct = {cell for cell in first_cells if isinstance(cell, str)}
    return len(distinct) <= _MOST_UNASKED and any(len(cell) < 40 and _meaning(cell) for cell in distinct)


def _are_splits(values: list[str]) -> bool:
    """`train`, `test` and `abroad` are; `train`, `bus` and `car` are not."""
    meanings = set(map(_meaning, values))
    return len(values) <= _MOST_UNASKED and TRAIN in meanings and bool(meanings & {VALIDATION, TEST})


def _speaks_of_splits(values: list[str]) -> bool:
    return any(_meaning(value) or (len(values) > 1 and _WORD_IN_NAME.search(value)) for value in values)


def _values(column: Column) -> list[str]:
    if column.cells.is_vector or len(distinct := column.cells.encoded[1]) > limits.FOLDS:
        return []
    return list(map(str, distinct.to_pylist()))


def _as_flag(column: Column) -> Array | None:
    if column.cells.is_vector or len(column.cells.encoded[1]) > len(_YES | _NO):
        return None
    values = categories_of(column, limits.FOLDS, "splits")
    words = [name.casefold() for name in values.names]
    return np.array([word in _YES for word in words])[values.codes] if set(words) <= _YES | _NO else None


def _flagged(table: Table, name: str) -> Categories | None:
    """By `is_train`, and whichever of `is_val` and `is_test` stand beside it."""
    words = {each: found["word"] for each in table.names if (found := _FLAG.fullmatch(name_key(each)))}
    words.setdefault(name, name_key(name).removeprefix("is"))  # such as `is_valid`, which counts only when named
    flags = {
        split: flag
        for each, word in words.items()
        if (split := _meaning(word)) and (flag := _as_flag(table[each])) is not None
    }
    if _meaning(words[name]) not in flags:
        return None
    splits = [TRAIN, VALIDATION, TEST]
    rest = TEST if TRAIN in flags else TRAIN
    return Categories(splits, np.select(list(flags.values()), list(map(splits.index, flags)), splits.index(rest)))


def split_columns(table: Table, column: str | None) -> list[str]:
    """Those that `rows_by_split` reads, this one first."""
    name = spelled(table.names, column) if column else None
    flags = [each for each in table.names if name and _FLAG.fullmatch(name_key(each))]
    return list(dict.fromkeys([name, *flags])) if name else []


def rows_by_split(table: Table, column: str | None) -> dict[str, Array]:
    """In the order of first appearance; empty if the table lacks the column."""
    if column is None or (name := spelled(table.names, column)) is None:
        return {}
    values = _flagged(table, name) or categories_of(table[name], limits.FOLDS, "splits")
    rows_of = values.renamed(list(map(_split_named, values.names))).rows()
    if MISSING in rows_of:
        raise table[name].refuse(rows_of[MISSING][0], "names no split. Fill it in, or pool all rows with --split none")
    return dict(sorted(rows_of.items(), key=lambda item: item[1][0]))


_Matching = Callable[[Table, Table, Options], list[Column] | None]


@dataclass(frozen=True)
class _Division:
    """A table for each split."""

    tables: Mapping[str, Table]
    rows: Mapping[str, Array]  # where they stood in one table, if they did

    @classmethod
    def of(cls, table: Table, rows_of: Mapping[str, Array]) -> "_Division":
        def rows_named(split: str) -> Table:
            origin = replace(table.origin, name=f"{table.origin.name} ({split} rows)")
            return replace(table.take(rows_of[split]), origin=origin)

        return cls({split: rows_named(split) for split in rows_of}, rows_of)

    @property
    def judged(self) -> str:
        return next(filter(is_judged, self.tables), VALIDATION if VALIDATION in self.tables else TRAIN)

    def applied_to(self, whole: Table, options: Options, others: Sequence["_Division"] = ()) -> dict[str, Table]:
        """Divides a table that names no splits: by query, by id, or else by row order. What is left over is test rows.

        A query that this run lacks is in the split where the others have it.
        """
        of_all = [item for division in (self, *others) for item in division.tables.items()]
        rows_of = self._by(ids.matching_queries, of_all, whole, options)
        if (rows_of := rows_of or self._by(ids.matching_ids, self.tables.items(), whole, options)) is None:
            if whole.length != sum(map(len, self.rows.values())):
                return {self.judged: whole}
            rows_of = self.rows
        return {split: whole.take(rows) for split, rows in rows_of.items() if len(rows)}

    def _by(
        self, matching: _Matching, tables: Iterable[tuple[str, Table]], whole: Table, options: Options
    ) -> Mapping[str, Array] | None:
        members: dict[str, Array] = {}
        for split, table in tables:
            if columns := matching(table, whole, options):
                of_split, of_whole = ids.joint_codes(columns)
                members[split] = members.get(split, False) | np.isin(of_whole, of_split)
        claims = np.sum(list(members.values()), axis=0)
        if not members or claims.max() > 1:  # ids that start anew in each split tell nothing
            return None
        members[self.judged] = members.get(self.judged, False) | (claims == 0)
        return {split: np.flatnonzero(member) for split, member in members.items()}


def with_splits(parts: Sequence[Part], labels: Table | None, column: str | None, options: Options) -> list[Part]:
    """One part for each split, each with its own rows of the labels. One table's split column serves all."""
    of_labels = _Division.of(labels, rows_by_split(labels, column)) if labels else _Division({}, {})
    of_each_run = grouped(parts, lambda part: (part.owner, part.seed)).values()
    runs = parallel_map(lambda run: _own_splits(run, column), of_each_run, threads_for(parts[0].table.length))
    leading = next((each for each in (of_labels, *(division for _, division in runs)) if each.tables), None)
    if leading is None:
        return [replace(part, labels=labels) for part in parts]

    divided = []
    for run, own in runs:
        labels_of = of_labels.tables
        if labels and not labels_of:
            others = [division for _, division in runs if division is not own]
            labels_of = (own if own.tables else leading).applied_to(labels, options, others)
        for part in run:
            tables = {part.split: part.table} if part.split else leading.applied_to(part.table, options)
            divided += [
                replace(part.holding(table), split=split, labels=labels_of.get(split, labels))
                for split, table in tables.items()
                if not labels or split in labels_of or is_judged(split)  # the labels may be of test rows only
            ]
    predicted = {part.split for part in divided if is_judged(part.split)}
    unanswered = [table for split, table in of_labels.tables.items() if is_judged(split) and split not in predicted]
    if predicted and unanswered and not options.drop_missing:
        raise EvalReportError(
            f"{unanswered[0].origin.name} have no predictions. Leaving a test set out can flatter a model; "
            "--drop-missing does so."
        )
    return divided


def _own_splits(run: list[Part], column: str | None) -> tuple[list[Part], _Division]:
    """A column overrules a file's name."""
    divided: list[Part] = []
    rows_of: dict[str, Array] = {}
    for part in run:
        rows_of = rows_by_split(part.table, column)
        tables = _Division.of(part.table, rows_of).tables
        divided += [replace(part.holding(table), split=split) for split, table in tables.items()] or [part]
    return divided, _Division({part.split: part.table for part in divided if part.split}, rows_of)


def judged_splits(splits: Sequence[str], source: str) -> list[str]:
    """The test sets, the one called `test` first; or else the validation rows."""
    tests = sorted(filter(is_judged, splits), key=lambda split: split != TEST)
    if not tests and VALIDATION not in splits:
        raise EvalReportError(
            f"{quoted(source)} holds only training rows, on which a model that memorises them wins. Add test or "
            "validation rows, or judge these with --split none."
        )
    return tests or [VALIDATION]
