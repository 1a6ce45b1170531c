"""Artifacts that are the training, validation and test rows of one run."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile

from evalreport.sources.table import LoadedTable

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing)?)|(?P<val>val(?:id(?:ation)?)?|dev)|(?P<test>test))(?![a-z])", re.IGNORECASE
)
SPLIT_ENDING = re.compile(r"_(train|val|test(_\w+)?)$")  # of the names of the tables that are delivered


def splits_of(paths: Collection[str]) -> list[str]:
    """`train`, `val`, `test` or one such as `test_abroad` for each path, if they differ in nothing else."""
    differences = _differences([re.findall(r"[^\W_]+", path) for path in paths])
    splits = []
    for first, *rest in differences if all(differences) else ():
        word = _SPLIT_WORD.fullmatch(first)
        if not word or (rest and word.lastgroup != "test"):
            return []
        splits.append("_".join([str(word.lastgroup), *rest]))
    return splits if len(set(splits)) == len(paths) else []


def _differences(paths: Sequence[list[str]]) -> list[list[str]]:
    """Each path's words, without those that all begin or end with."""

    def shared(paths: Sequence[list[str]]) -> int:
        return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*paths, strict=False))))

    start, end = shared(paths), shared([words[::-1] for words in paths])
    return [words[start : len(words) - end] for words in paths]


def named_as_split(loaded: LoadedTable) -> LoadedTable:
    """Beside runs with splits, a run that logged only `preds_train.csv` must not be judged on it."""
    words = list(_SPLIT_WORD.finditer(loaded.source.location.rpartition("/")[2]))
    if not words or SPLIT_ENDING.search(loaded.name):
        return loaded
    ending = f"_{words[-1].lastgroup}"
    return replace(loaded, name=loaded.name + ending, qualifiers=tuple(each + ending for each in loaded.qualifiers))


def model_name(loaded: LoadedTable) -> str:
    return SPLIT_ENDING.sub("", loaded.name)
