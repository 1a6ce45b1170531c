"""Which class a column is named after: `cat`, `proba_cat`, `cat_score`, `P(cat)`."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from evalreport.schema.conventions import CLASS_AFFIXES, UNMISTAKABLE, name_key
from evalreport.schema.values import is_whole, normalise

# Columns that share an affix, such as `proba_cat` and `proba_dog`, each under the label that its name gives.
ClassColumns = dict[str, str]

_ANY_AFFIX = "|".join("[\\W_]?".join(affix) for affix in sorted(CLASS_AFFIXES, key=len, reverse=True))
_FORMS = (
    re.compile(rf"(?is)[\W_]*(?P<affix>{_ANY_AFFIX})\s*(?:\((?P<a>.+)\)|\[(?P<b>.+)\]|(?:[\W_]|(?=\d))(?P<c>.+))"),
    re.compile(rf"(?is)(?P<a>.+?)[\W_](?P<affix>{_ANY_AFFIX})"),
)


class ClassNames:
    """Matches names to the known labels: exactly, or else in any case and punctuation."""

    def __init__(self, labels: Collection[str], spellings: Mapping[str, str | None]) -> None:
        self.labels = labels
        self.exact = {text: label for text, label in spellings.items() if label} | {label: label for label in labels}
        alike: dict[str, set[str]] = {}
        for text, label in self.exact.items():
            alike.setdefault(name_key(text), set()).add(label)
        self.loose = {key: found.pop() for key, found in alike.items() if key and len(found) == 1}

    def label_of(self, text: str) -> str:
        key = normalise(text)
        return self.exact.get(key) or (None if is_whole(key) else self.loose.get(name_key(key))) or key

    def known(self, family: ClassColumns) -> ClassColumns:
        return {label: name for label, name in family.items() if label in self.labels}

    def families(self, names: Collection[str]) -> dict[str, ClassColumns]:
        """By affix. Bare names have the empty one."""
        families = {"": {self.label_of(name): name for name in names}}
        for name in names:
            if name_key(name) in UNMISTAKABLE or self.label_of(name) in self.labels:  # `Class1` may be a class
                continue
            for match in filter(None, (form.fullmatch(name) for form in _FORMS)):
                text = next(text for group, text in match.groupdict().items() if text and group != "affix")
                families.setdefault(name_key(match["affix"]), {})[self.label_of(text)] = name
        return families

    def owner_of(self, name: str) -> tuple[str, ...]:
        """The class whose probability a column's name says it is, if any. `score_1` and `pred_1` may number models."""
        plain = (family for affix, family in self.families([name]).items() if affix in ("", "p") or "prob" in affix)
        return tuple(label for family in plain for label in self.known(family))[:1]

    def matching(self, pattern: str, columns: Iterable[str]) -> ClassColumns:
        """The columns that a glob matches, under the reading of their names that finds most classes."""
        names = [name for name in columns if fnmatchcase(name.casefold(), pattern.casefold())]
        if not names:
            return {}
        before, after = len(re.split(r"[*?\[]", pattern)[0]), len(re.split(r"[*?\]]", pattern)[-1])
        stem = re.sub(r"[^\W_]*$", "", names[0])  # up to the last separator
        shared = len(stem) if all(name.startswith(stem) for name in names) else 0
        cut_out = [{self.label_of(name[at : len(name) - after]): name for name in names} for at in (before, shared)]
        whole = [family for family in (*cut_out, *self.families(names).values()) if len(family) == len(names)]
        return max(whole, key=lambda family: len(self.known(family)), default={name: name for name in names})
