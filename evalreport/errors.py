"""What the user must fix, and the helpers that word it."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice

ARRAYS_HINT = "For arrays, write evaluate(evalreport.predictions(y_true, y_pred, y_score))."


class EvalReportError(Exception):
    """Something the user must fix. The message names the source, the cause and the remedy."""


class NoPredictionsError(EvalReportError):
    """A source that holds no predictions at all. In a folder or an experiment it is skipped and listed."""


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listing(values: Collection[object], most: int = 12) -> str:
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a space before it, that offers the choice closest to a mistyped word; or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {quoted(by_folded[matches[0]])}?" if matches else ""


def unknown(what: str, word: str, choices: Collection[str]) -> EvalReportError:
    return EvalReportError(f"{what} {quoted(word)}.{nearest(word, choices)} The choices are {listing(choices, 30)}.")


def empty(source: str, how: str = "is empty") -> EvalReportError:
    return EvalReportError(f"{source} {how}. Write the predictions to it, one row for each case.")
