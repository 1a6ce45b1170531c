"""From columns named after classes, or a column of vectors, to a score for each class."""

import re
from collections.abc import Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing
from evalreport.schema.categories import natural_order
from evalreport.schema.class_names import ClassColumns
from evalreport.schema.evidence import Evidence
from evalreport.schema.scales import outside_unit, slack_of_sum, sum_to
from evalreport.schema.schema import Scores


def _numbers(seen: Evidence, family: ClassColumns) -> list[Array]:
    return [seen.columns.table[name].numbers() for name in family.values()]


def are_shares(seen: Evidence, family: ClassColumns) -> bool:
    return not any(outside_unit(scores).any() for scores in _numbers(seen, family))


def _sums_to_one(seen: Evidence, family: ClassColumns) -> bool:
    return len(family) > 1 and sum_to(1, _numbers(seen, family))


def distribution(seen: Evidence, family: ClassColumns) -> ClassColumns:
    """The whole family if it sums to 1, or else the true classes' columns if they do."""
    return next((each for each in (family, seen.class_names.known(family)) if _sums_to_one(seen, each)), {})


def bare_distribution(seen: Evidence) -> ClassColumns:
    """Any feature could pass for a class without rows, so another column counts only if the sum needs it."""
    known = seen.numeric(seen.class_names.known(seen.bare_names))
    if not known or not are_shares(seen, known):
        return {}
    if _sums_to_one(seen, known):
        return known
    room = 1 - np.sum(_numbers(seen, known), axis=0) + slack_of_sum(len(known) + 1)
    others = seen.numeric({label: name for label, name in seen.bare_names.items() if label not in known})
    fitting = {
        label: name
        for (label, name), scores in zip(others.items(), _numbers(seen, others), strict=True)
        if not ((scores < 0) | (scores > room)).any() and (scores != scores[0]).any()
    }
    return known | fitting if _sums_to_one(seen, known | fitting) else {}


def per_class(seen: Evidence, family: ClassColumns) -> Scores:
    """By name where the names allow it, and otherwise by position."""
    classes = seen.truth.counts
    is_all_known = family.keys() <= classes.keys()
    if is_all_known and len(family) == 1 and len(classes) <= 2:
        return Scores("single", tuple(family.values()), tuple(family))
    # If the columns sum to 1 without some class, the model never saw it.
    if classes.keys() <= family.keys() or (is_all_known and _sums_to_one(seen, family)):
        return Scores("per_class" if len(family) > 1 else "single", tuple(family.values()), tuple(family))
    are_numbered = len({re.sub(r"-?\d+", "0", label) for label in family}) == 1  # as SAS's P_BAD1 and P_BAD0 are
    names = [family[label] for label in (sorted(family, key=natural_order) if are_numbered else family)]
    return Scores("per_class", tuple(names), _positions(seen, names, len(names)))


def per_position(seen: Evidence, name: str) -> Scores:
    width = len(seen.columns.table[name].cells.vectors)
    return Scores("per_class", (name,), _positions(seen, [name], width)) if width > 1 else Scores("single", (name,))


def _positions(seen: Evidence, names: Sequence[str], count: int) -> tuple[str, ...]:
    """Only for classes coded from 0. Both ends must occur, or the codes may as well start at 1."""
    truth = seen.truth
    codes = tuple(map(str, range(count)))
    named = filter(None, truth.spellings.values())
    labels = {*(codes if truth.column.cells.is_vector else ()), *truth.counts, *named}
    predicted = seen.predicted.counts if seen.predicted else ()
    if labels <= set(codes) and (count == 2 or {codes[0], codes[-1]} <= {*labels, *predicted}):
        return codes
    raise EvalReportError(
        f"{seen.table.origin.name}: the {count} scores in {listing(names, 4)} cannot be matched to the classes "
        f"{listing(sorted(truth.counts))}. Name each column after its class, or give the order, as in "
        "--class-names 0=cat,1=dog."
    )
