"""Columns that point to a person. The report holds their cells only if `--show` names them."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.schema.conventions import name_key
from evalreport.sources.arrow_types import holds_text
from evalreport.sources.column import Column

_NAME = re.compile(
    r".*(email|emailaddress|phone|phonenumber|ssn|passport|iban|cardnumber|nationalid|taxid|ipaddress)(no|id)?|"
    r"(first|last|full|sur|given|family|user|patient|customer|person|employee|student|client)?name|"
    r"(street|home|postal)?address|mail|ip|mrn|login|dob|dateofbirth|birthdate"
)
_CELL = "|".join(
    (
        r"[^@\s]@[^@\s]+\.[^@\s\d]{2}",  # an e-mail address
        r"^\+\d[\d ().-]{7,}$|^\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}$",  # a telephone number
        r"^\d{3}-\d{2}-\d{4}$",  # a social security number
        r"^\d{1,3}(\.\d{1,3}){3}$",  # an IP address
        r"^\d{4}([ -]\d{4}){3}$|^[A-Z]{2}\d{2}( ?[A-Z\d]{4}){3,7}( ?[A-Z\d]{1,3})?$",  # a card or an IBAN
    )
)


def is_named_personal(name: str) -> bool:
    return bool(_NAME.fullmatch(name_key(name)))


def looks_personal(text: str) -> bool:
    return re.search(_CELL, text) is not None


def has_personal_cell(cells: pa.Array | pa.ChunkedArray) -> bool:
    return holds_text(cells.type) and bool(pc.any(pc.match_substring_regex(cells, _CELL)).as_py())


def is_personal(column: Column) -> bool:
    return is_named_personal(column.name) or has_personal_cell(column.cells.data)
