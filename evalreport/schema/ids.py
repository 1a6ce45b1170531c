"""Row ids: which column holds them, and matching the rows of two tables by them."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array
from evalreport.options import OFF, Options
from evalreport.schema import conventions
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import require, spelled
from evalreport.sources.arrow_types import holds_text
from evalreport.sources.column import Column
from evalreport.sources.numbers import from_numpy, plain_numbers, to_numpy
from evalreport.sources.table import Table

_ID_ENDING = re.compile(r"(?i:(^|[\W_])(id|idx|index|key|uuid))$|[a-z]I[dD]$")
_FILE_OR_PERSON = re.compile(
    r"(image|img|audio|video|doc|input)?(file(name|path)?|fname|path|url)|(image|img)(name|id)?|"
    r"(patient|participant|speaker|customer|user)(id|no|nr|nbr|num|number)?|(u?subj|subject|group|case)id|mrn"
)
# These ids name what made the row, or what it says, and so may differ between runs on one case.
_OF_NO_CASE = re.compile(
    r"(mlflow)?(run|experiment|model|trial|job|batch|worker|wflow|config|checkpoint|version|fold|split|seed|"
    r"gpu|process|shard|leaf|"
    r"request|trace|span|response|completion|inference|(pred|true|gold|target).*|.*(class|label|category|type))"
    r"(id|idx|index|key|uuid)"
)


def declared_name(table: Table, options: Options) -> str | None:
    """The column that `--id` names, or that has a usual name for it."""
    if options.id:
        return None if options.id == OFF else require(table, options.id, "--id")
    return next((name for usual in conventions.ID for name in table.names if name_key(name) == usual), None)


def declared_id(table: Table, options: Options) -> Column | None:
    """That column, unless it has another role: an id that names groups does not name rows."""
    name = declared_name(table, options)
    other_roles = [name_key(other) for other in (options.group, options.fold, options.run_column) if other]
    return table[name] if name and name_key(name) not in other_roles else None


def ends_like_id(name: str) -> bool:
    return bool(_ID_ENDING.search(name))


def is_named_like_id(name: str) -> bool:
    return ends_like_id(name) or name_key(name) in conventions.ID


def names_cases(name: str) -> bool:
    """By its name, a column that is the same for a case whichever run predicted it: `image_id`, but not `run_id`."""
    key = name_key(name)
    return bool(is_named_like_id(name) or _FILE_OR_PERSON.fullmatch(key)) and not _OF_NO_CASE.fullmatch(key)


def names_entities(name: str) -> bool:
    """Of those, one whose repeats belong together: `patient_id`, but not `uv_index`."""
    return names_cases(name) and not name_key(name).endswith(("index", "idx", "key"))


def matching_ids(table: Table, other: Table, options: Options) -> list[Column] | None:
    """A column of both that is an id by option or by name."""
    if options.id and not (spelled(table.names, options.id) and spelled(other.names, options.id)):
        return None
    mine, theirs = (declared_name(each, options) for each in (table, other))
    if mine and theirs:
        return [table[mine], other[theirs]]
    named = (columns for columns in shared_columns([table, other], ()) if names_cases(columns[0].name))
    return next((columns for columns in named if any(map(_names_each_row, columns))), None)


def matching_queries(table: Table, other: Table, options: Options) -> list[Column] | None:
    """The column of each that names a ranking's queries."""
    wanted = [*filter(None, [options.query]), *conventions.QUERY]
    mine, theirs = (next(filter(None, (spelled(each.names, name) for name in wanted)), None) for each in (table, other))
    return [table[mine], other[theirs]] if mine and theirs and may_be_ids([table[mine], other[theirs]]) else None


def _names_each_row(column: Column) -> bool:
    return may_be_ids([column]) and repeated(joint_codes([column])[0]) is None


def may_be_ids(columns: Sequence[Column]) -> bool:
    return not any(column.cells.is_vector or column.cells.has_fractions for column in columns)


def shared_columns(tables: Sequence[Table], taken: Collection[str]) -> list[list[Column]]:
    """The columns without a role that all tables have, those named like ids first."""
    unfit = conventions.KNOWN_NAMES | {name_key(name) for name in taken}
    by_key = [{name_key(name): name for name in table.names} for table in tables]
    common = [key for key in by_key[0] if key not in unfit and all(key in each for each in by_key)]
    common.sort(key=lambda key: not ends_like_id(by_key[0][key]))
    return [[table[names[key]] for table, names in zip(tables, by_key, strict=True)] for key in common]


def cells_of(column: Column) -> pa.ChunkedArray:
    """Of its own rows only."""
    if column.cells.is_vector:
        raise column.refuse(0, "is a list, where one value per row is needed")
    return column.cells.data if column.rows is None else column.cells.data.take(from_numpy(column.rows))


def joint_codes(columns: Sequence[Column]) -> list[Array]:
    """Codes that are equal where the cells are. Cells stay as typed: `007` is not `7`."""
    distinct: list[pa.ChunkedArray] = []
    places = []
    for data in map(cells_of, columns):
        places.append(
            next((at for at, seen in enumerate(distinct) if seen is data or seen.equals(data)), len(distinct))
        )
        if places[-1] == len(distinct):
            distinct.append(data)
    if len(distinct) == 1 and _only_rises(distinct[0]):  # seeing that takes a tenth of the time of hashing them
        return [np.arange(len(distinct[0]), dtype=np.int32)] * len(places)
    if not all(data.type == distinct[0].type and pa.types.is_integer(data.type) for data in distinct):
        distinct = [as_typed(data) for data in distinct]
    together = pa.chunked_array([chunk for data in distinct for chunk in data.chunks])
    encoded = pc.dictionary_encode(together, null_encoding="encode")
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in encoded.chunks]))
    parts = np.split(codes, np.cumsum([len(data) for data in distinct])[:-1])
    return [parts[place] for place in places]


def _only_rises(data: pa.ChunkedArray) -> bool:
    if data.null_count or not (holds_text(data.type) or pa.types.is_integer(data.type)):
        return False
    numbers = plain_numbers(data) if holds_text(data.type) else to_numpy(data)
    return numbers is not None and bool((numbers[1:] > numbers[:-1]).all())


def as_typed(data: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text that is equal where two ids are."""
    if pa.types.is_floating(data.type) and not (np.mod(to_numpy(data), 1) != 0).any():
        data = data.cast(pa.int64(), safe=False)
    text = pc.utf8_trim_whitespace(data.cast(pa.large_string()))
    # pandas writes whole numbers so, once a column has held a missing value.
    has_points = all(re.fullmatch(r"\d+\.0", cell or "") for cell in text.slice(0, 20).to_pylist())
    return pc.replace_substring_regex(text, r"\.0$", "") if has_points else text


def repeated(codes: Array) -> int | None:
    """A row whose code an earlier row has, if there is one."""
    counts = np.bincount(codes)
    if counts.max() == 1:
        return None
    return int(np.flatnonzero(codes == codes[(counts[codes] > 1).argmax()])[1])


def positions(of: Array, among: Array) -> Array:
    """Where each code stands among others that do not repeat, or -1."""
    lookup = np.full(max(int(of.max()), int(among.max())) + 1, -1)
    lookup[among] = np.arange(len(among))
    return np.asarray(lookup[of])


def pair_codes(first: Array, second: Array) -> Array:
    """Codes that are equal where both of these are."""
    pairs = first.astype(np.int64) * (int(second.max()) + 1) + second
    return to_numpy(pc.dictionary_encode(pa.array(pairs)).indices)
