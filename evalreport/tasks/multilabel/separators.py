"""Whether cells such as `joy|fear` are sets of labels, or only names that hold such a mark, like `Paris, TX`.

It is judged on the distinct cells of the truth, so neither the model nor the order of the rows plays a part.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from evalreport.schema.values import is_whole

SEPARATORS = ("|", ";", ",", " ")
_USUAL_IN_NAMES = (",", " ")

Pieces = tuple[str, ...]


def pieces_of(cell: str, separator: str) -> Pieces:
    return tuple(filter(None, map(str.strip, cell.split(separator))))


def separator_of(rows_by_cell: Mapping[str, int]) -> str | None:
    for separator in SEPARATORS:
        if any(separator in cell for cell in rows_by_cell):
            sets: Counter[Pieces] = Counter()
            for cell, rows in rows_by_cell.items():
                sets[pieces_of(cell, separator)] += rows
            if _are_sets(sets, separator):
                return separator
    return None


def likeliest_separator(cells: Collection[str], labels: Collection[str]) -> str:
    """For cells that are known to be sets: the mark that gives most of the labels, or else the first that occurs."""
    found = [each for each in SEPARATORS if any(each in cell for cell in cells)]
    if not labels:  # a space alone is as likely to be part of a name
        return next((each for each in found if each != " "), SEPARATORS[0])

    def strangers(separator: str) -> int:
        return sum(not set(pieces_of(cell, separator)) <= known for cell in cells)

    known = set(labels)
    return min([SEPARATORS[0], *found], key=strangers) if set(found) - {SEPARATORS[0]} else SEPARATORS[0]


def _are_sets(sets: Mapping[Pieces, int], separator: str) -> bool:
    joined = {pieces: rows for pieces, rows in sets.items() if len(pieces) > 1}
    uses = Counter(piece for pieces in sets for piece in set(pieces))

    def are_made_of(known: Collection[str]) -> bool:
        """Most of the rows with several pieces are."""
        made = sum(rows for pieces, rows in joined.items() if all(piece in known for piece in pieces))
        return 2 * made > sum(joined.values())

    if len({len(pieces) for pieces in sets}) == 1 and len(set(map(frozenset, sets))) == len(sets) <= len(uses):
        return False
    if separator == " " and any(len(set(pieces)) < len(pieces) for pieces in joined):  # sentences, or a tag per token
        return False
    if joined and all(map(is_whole, uses)):
        return len({len(pieces) for pieces in sets}) > 1
    # One `science fiction` beside `science` and `fiction` is no proof.
    if are_made_of({pieces[0] for pieces in sets if len(pieces) == 1}) and (separator != " " or len(joined) > 1):
        return True
    recurring = {piece for piece, cells in uses.items() if cells > 1}
    if separator in _USUAL_IN_NAMES and not are_made_of(recurring):
        return False
    return 2 * len(_moving(sets)) > len(recurring) > 2 and (separator != " " or len(sets) > len(uses))


def _moving(sets: Collection[Pieces]) -> set[str]:
    """The pieces with no fixed place. In a name or a path each keeps its distance from the start or from the end."""
    from_start, from_end = defaultdict(set), defaultdict(set)
    for pieces in sets:
        for place, piece in enumerate(pieces):
            from_start[piece].add(place)
            from_end[piece].add(len(pieces) - place)
    return {piece for piece in from_start if len(from_start[piece]) > 1 and len(from_end[piece]) > 1}
