"""Values that were saved as Python prints them: `tensor(1.5)`, `np.float64(0.3)`, `[2]`, `['cat', 'dog']`."""

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.sources.arrow_types import holds_text, is_list
from evalreport.sources.numbers import MISSING, matches, may_hold, to_numpy

_QUOTED = r"""'[^']*'|"[^"]*\""""
_SCALAR = rf"(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|-?inf|nan|[Tt]rue|[Ff]alse|{_QUOTED})"
_WRAPPER = r"(?:tensor|[Aa]rray|DenseVector|Decimal|tf\.Tensor|(?:np|numpy)\.\w+)"
_KEYWORDS = r"(?:,\s*\w+=(?:[^(),]|\([^()]*\))*)*"  # device='cuda:0', shape=(2,), grad_fn=<AddBackward0>
_WRAPPED = rf"{_WRAPPER}\(\s*({_SCALAR}|\[[^()]*\]){_KEYWORDS}\)|np\.(True|False)_"
_LIST = rf"\s*\[\s*(?:{_SCALAR}[\s,;]*)*\]\s*"
_LIST_OF_ONE = rf"\s*\[+\s*({_SCALAR})\s*\]+\s*"
VECTOR = r"\s*\[[^\[]*\d[^\[]*\]\s*"


def may_hold_lists(text: pa.ChunkedArray) -> bool:
    return may_hold(text, b"[")


def without_wrappers(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Only cells that are wholly such a value change, so prose that mentions one stays as it is."""
    if not may_hold(text, b"(", b"np."):
        return text
    wrapped = pc.match_substring_regex(text, rf"^\s*(?:{_WRAPPED}|\[(?:(?:{_WRAPPED})[\s,]*)+\])\s*$")
    if not pc.any(wrapped).as_py():
        return text
    return pc.if_else(wrapped, _unquoted(pc.replace_substring_regex(text, _WRAPPED, r"\1\2")), text)


def without_singleton_lists(data: pa.ChunkedArray) -> pa.ChunkedArray:
    """If every list holds one thing, that thing. Among longer or empty lists, `[2]` is one more list."""
    while is_list(data.type) and (to_numpy(pc.list_value_length(data), 1) == 1).all():
        data = pc.list_element(data, 0)
    if not holds_text(data.type) or not may_hold_lists(data):
        return data
    is_singleton = pc.match_substring_regex(data, f"^{_LIST_OF_ONE}$")
    if pc.any(is_singleton).as_py() and not (matches(data, r"(?s)\s*\[.*") & ~to_numpy(is_singleton)).any():
        return pc.if_else(is_singleton, _unquoted(pc.replace_substring_regex(data, f"^{_LIST_OF_ONE}$", r"\1")), data)
    return pc.replace_substring_regex(data, r"^\s*\[(\[[^\[\]]*\])\]\s*$", r"\1")  # a batch of one vector


def as_lists(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Lists of text, and null for an empty cell; or None if some cell is neither."""
    if not may_hold_lists(text):
        return None
    is_a_list = pc.match_substring_regex(text, f"^{_LIST}$")
    if not pc.all(pc.or_(is_a_list, pc.match_substring_regex(text, rf"^\s*{MISSING}\s*$"))).as_py():
        return None
    inside = pc.replace_substring_regex(text, r"^\s*\[\s*|\]\s*$", "")
    # Each item gets an end mark that no label holds, since a quoted one may hold a comma.
    marked = pc.replace_substring_regex(inside, r"""(?:'([^']*)'|"([^"]*)"|([^\s,;]+))[\s,;]*""", "\\1\\2\\3\x1f")
    lists = pc.split_pattern(pc.utf8_rtrim(marked, "\x1f"), "\x1f")
    lists = pc.if_else(pc.equal(marked, ""), pa.scalar([], lists.type), lists)
    return pc.if_else(is_a_list, lists, None)


def _unquoted(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(text, r"""^\s*(?:'([^']*)'|"([^"]*)")\s*$""", r"\1\2")
