"""Numbers and lists as people read them, in one place."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

ABSENT = "–"
# A word or number with the separators after it. Ten characters at most, so that a name without separators can be cut.
_PIECE = re.compile(r"(?:\d\.\d|[^\W_]){1,10}[\W_]{0,3}|[\W_]")


def printable(text: str) -> str:
    """Without control characters, which could steer a terminal or break a file."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def numbers_by_value(text: str) -> list[str]:
    """A sort key that puts part-2 before part-10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def number(value: float | None, unitless: bool = True, signed: bool = False, extra: int = 0) -> str:
    """A share gets three decimals, and more near 0 or where those would fake a 1. Otherwise about four digits."""
    if value is None:
        return ABSENT
    if unitless and abs(value) < 1e-12:  # what rounding leaves of a zero
        value = 0.0
    size = abs(value)
    if size >= 1e9 or 0 < size < 1e-7:
        text = f"{size:.{2 + extra}e}"
    elif size and (not unitless or size >= 10):
        text = f"{size:,.{max((3 if size >= 1 else 2) - math.floor(math.log10(size)) + extra, 0)}f}"
    elif 0 < size < 0.00995:  # from there on it rounds to 0.010
        text = f"{size:.{extra + 1 - math.floor(math.log10(size))}f}"
    else:
        text = f"{size:.{extra + _decimals_short_of(1, size, 3)}f}"
    return ("−" if value < 0 else "+" if signed and value else "") + text


def _decimals_short_of(whole: float, value: float, least: int) -> int:
    """As many as it takes not to round the value to the whole."""
    gap = abs(whole - value)
    return least if gap < 1e-12 else max(least, math.ceil(-math.log10(2 * gap) + 1e-9))


def apart(first: float, second: float, unitless: bool = True) -> tuple[str, str]:
    """With as many digits as it takes to show that they differ."""
    texts = ((number(first, unitless, extra=extra), number(second, unitless, extra=extra)) for extra in range(14))
    return next((pair for pair in texts if pair[0] != pair[1]), (number(first, unitless), number(second, unitless)))


def span(low: float | None, high: float | None, unitless: bool = True, signed: bool = False) -> str:
    return "" if low is None else f"{number(low, unitless, signed)} to {number(high, unitless, signed)}"


def percent(share: float, least_decimals: int = 0) -> str:
    value = 100 * share
    if 0 < value < 1:
        return f"{value:.{1 - math.floor(math.log10(value))}f}%"
    is_coarse = (10 <= value <= 90 and not least_decimals) or share in (0, 1)
    return f"{value:.{0 if is_coarse else _decimals_short_of(100, value, 1)}f}%"


def p_value(value: float | None) -> str:
    return ABSENT if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def count(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) or value >= 100 else f"{value:.3g}"


def counted(value: float, noun: str, plural: str = "") -> str:
    return f"{count(value)} {noun if value == 1 else plural or noun + 's'}"


def series(items: Sequence[str], most: int = 4, joint: str = "and") -> str:
    """As in "a, b and c"; past `most`, "a, b and 7 others"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} others"]
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def shortened(text: str, most: int) -> str:
    """One text, cut at its end. For names that must stay apart there is `short_names`."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Each name in `most` characters, keeping the words that fewest others share.

    No two come out alike: those that would are given more room.
    """
    pieces = {name: _PIECE.findall(name) for name in names}
    sharing = Counter(piece for each in pieces.values() for piece in set(each))
    short: dict[str, str] = {}
    pending, room = list(pieces), most
    while pending:
        short |= {name: name if len(name) <= room else _rarest(pieces[name], sharing, room) for name in pending}
        uses = Counter(short.values())
        pending, room = [name for name, text in short.items() if uses[text] > 1 and text != name], room + room // 4 + 1
    return short


def _rarest(pieces: Sequence[str], sharing: Counter[str], room: int) -> str:
    """As many of the pieces as fit, with an ellipsis for each stretch that is left out."""
    kept: set[int] = set()
    text = "…"
    for place in sorted(range(len(pieces)), key=lambda place: sharing[pieces[place]]):
        kept.add(place)
        marked = "".join(piece if at in kept else "…" for at, piece in enumerate(pieces))
        longer = re.sub("[-_ ]*…+", "…", marked)
        if len(longer) > room:
            break
        text = longer
    return text
