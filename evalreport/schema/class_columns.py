"""Columns that hold one class's score each, matched to the classes by name."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing, nearest, quoted
from evalreport.schema.conventions import CLASS_AFFIXES, UNMISTAKABLE, name_key
from evalreport.schema.roles import Columns, columns_of
from evalreport.schema.values import is_whole, normalise
from evalreport.sources.table import Table

_AFFIXES = sorted(CLASS_AFFIXES, key=len, reverse=True)
_ANY_AFFIX = "|".join("[\\W_]?".join(affix) for affix in _AFFIXES)
_FORMS = (
    re.compile(rf"(?is)[\W_]*(?P<affix>{_ANY_AFFIX})\s*(?:\((?P<a>.+)\)|\[(?P<b>.+)\]|(?:[\W_]|(?=\d))(?P<c>.+))"),
    re.compile(rf"(?is)(?P<a>.+?)[\W_](?P<affix>{_ANY_AFFIX})"),
)


def sums_to_one(scores: Array) -> bool:
    """Whether (classes, rows) are probabilities, allowing for values rounded to two places."""
    total = scores.sum(axis=0)
    total = total[np.isfinite(total)]
    slack = min(0.005 * len(scores) + 0.001, 0.1)
    return bool(len(total) and np.abs(total - 1).max() <= slack and np.nanmin(scores) >= -1e-6)


def _is_plain(affix: str) -> bool:
    return affix in ("", "p") or "prob" in affix


class ClassMatcher:
    """A family is the columns that share an affix, such as `proba_cat` and `proba_dog`, keyed by their labels."""

    def __init__(self, table: Table, labels: Collection[str], aliases: Mapping[str, str]) -> None:
        self.table, self.labels = table, labels
        self.exact = {**aliases, **{label: label for label in labels}}
        loose: dict[str, list[str]] = {}
        for name, label in self.exact.items():
            loose.setdefault(name_key(name), []).append(label)
        self.loose = {name: found[0] for name, found in loose.items() if name and len(set(found)) == 1}

    def label_of(self, text: str) -> str:
        key = normalise(text)
        return self.exact.get(key) or (None if is_whole(key) else self.loose.get(name_key(key))) or key

    def by_glob(self, pattern: str) -> dict[str, str]:
        names = [name for name in self.table.names if fnmatchcase(name.casefold(), pattern.casefold())]
        if not names:
            raise EvalReportError(
                f"{self.table.origin.name}: --proba {quoted(pattern)} matches no column."
                f"{nearest(pattern, self.table.names)} {columns_of(self.table)}"
            )
        self.table.prefetch(set(names))
        fixed = len(re.split(r"[*?\[]", pattern)[0]), len(re.split(r"[*?\]]", pattern)[-1])
        stem = re.sub(r"[^\W_]*$", "", names[0])  # up to the last separator
        shared = len(stem) if all(name.startswith(stem) for name in names) else 0, fixed[1]
        readings = [
            {self.label_of(name[start : len(name) - end]): name for name in names} for start, end in (fixed, shared)
        ]
        readings += self._families(names).values()
        readings = [reading for reading in readings if len(reading) == len(names)]
        return self._covering_every_class(max(readings, key=self._matched, default={name: name for name in names}))

    def by_convention(self, columns: Columns, has_score: bool) -> dict[str, str]:
        """Label to column; one entry is a lone score of that class. Nothing, if there are no such columns."""
        found = {
            affix: columns_found
            for affix, family in self._families(columns.free).items()
            if (columns_found := self._if_scores(affix, family, has_score))
        }
        if len(found) > 1:
            found = {affix: family for affix, family in found.items() if "logit" not in affix} or found
            most = max(map(self._matched, found.values()))
            found = {affix: family for affix, family in found.items() if self._matched(family) == most}
        if len(found) > 1:
            firsts = [next(iter(family.values())) for family in found.values()]
            raise EvalReportError(
                f"{self.table.origin.name} has several sets of class columns, such as {listing(firsts)}. "
                "Choose one with --proba, as in --proba 'proba_*'."
            )
        return self._covering_every_class(next(iter(found.values()))) if found else {}

    def owner_of(self, name: str) -> str | None:
        """The class whose probability a column's name says it is. `score_1` and `pred_1` may number models."""
        families = self._families([name]).items()
        return next(
            (label for affix, family in families for label in family if label in self.labels and _is_plain(affix)), None
        )

    def by_position(self, names: Sequence[str]) -> list[str]:
        labels = [str(position) for position in range(len(names))]
        if set(self.labels) <= set(labels) and (len(names) == 2 or {labels[0], labels[-1]} <= set(self.labels)):
            return labels
        raise EvalReportError(
            f"{self.table.origin.name}: the {len(names)} scores in {listing(dict.fromkeys(names), 4)} cannot be "
            f"matched to the classes {listing(sorted(self.labels))}. Name each column after its class, or give the "
            "order, as in --class-names 0=cat,1=dog."
        )

    def _families(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        families = {"": {self.label_of(name): name for name in names}}
        for name in names:
            if name_key(name) in UNMISTAKABLE:
                continue
            for match in filter(None, (form.fullmatch(name) for form in _FORMS)):
                text = next(text for group, text in match.groupdict().items() if text and group != "affix")
                families.setdefault(name_key(match["affix"]), {})[self.label_of(text)] = name
        return families

    def _matched(self, family: Mapping[str, str]) -> int:
        return sum(label in self.labels for label in family)

    def _first_rows(self, names: Collection[str]) -> Array:
        return np.stack([self.table[name].numbers()[:2000] for name in names])

    def _if_scores(self, affix: str, family: dict[str, str], has_score: bool) -> dict[str, str]:
        """The less its names say, the more a family's values must show."""
        if not affix and not self._matched(family):
            return {}
        self.table.prefetch(set(family.values()))
        family = {label: name for label, name in family.items() if self.table[name].cells.is_numeric}
        if len(affix) > 1 and len(family) > 1 and sums_to_one(self._first_rows(family.values())):
            return family
        if "prob" in affix or "logit" in affix:
            is_numbered = len(family) > 1 and all(map(is_whole, family))
            return family if self._matched(family) or is_numbered else {}
        if has_score:
            return {}
        is_lone = len(family) == self._matched(family) == 1 and len(self.labels) <= 2
        if "score" in affix:
            return family if is_lone or self._matched(family) == len(self.labels) else {}
        return self._if_probabilities(family, may_be_lone=bool(affix) and (is_lone or affix == "p"))

    def _if_probabilities(self, family: dict[str, str], may_be_lone: bool) -> dict[str, str]:
        shares = {
            label: name
            for label, name in family.items()
            if self.table[name].cells.is_numeric and not (np.abs(self._first_rows([name]) - 0.5) > 0.5 + 1e-6).any()
        }
        matched = {label: name for label, name in shares.items() if label in self.labels}
        for reading in (shares, matched):
            if len(reading) > 1 and sums_to_one(self._first_rows(reading.values())):
                return reading
        is_lone = may_be_lone and len(matched) == 1 and len(self.labels) <= 2
        return matched if is_lone or len(matched) == len(self.labels) > 1 else {}

    def _covering_every_class(self, family: dict[str, str]) -> dict[str, str]:
        """By name where the names allow it, and otherwise by position."""
        without_column = [label for label in self.labels if label not in family]
        without_rows = [label for label in family if label not in self.labels]
        if not without_column or (not without_rows and len(family) == 1 and len(self.labels) == 2):
            return family
        if not without_rows and sums_to_one(self._first_rows(family.values())):
            return family  # the model never saw those classes
        names = list(family.values())
        if all(map(is_whole, family)):
            names = [family[label] for label in sorted(family, key=int)]
        return dict(zip(self.by_position(names), names, strict=True))
