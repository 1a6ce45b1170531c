"""Artifacts that are the training, validation and test rows of one run."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile

from evalreport.common.words import SPLIT_WORD, SPLIT_WORDS, TEST
from evalreport.sources.table import LoadedTable

_MLFLOWS_TABLE = "eval_results_table"  # is so called whichever rows it holds
SPLIT_ENDING = re.compile(r"_(train|validation|test(_\w+)?)$")  # of the names of the tables that are delivered


def splits_of(paths: Collection[str]) -> list[str]:
    """`train`, `validation`, `test` or one such as `test_abroad` for each path, if they differ in nothing else."""
    differences = _differences([re.findall(r"[^\W_]+", path) for path in paths])
    splits: list[str] = []
    spellings: dict[str, str] = {}
    for first, *rest in differences if all(differences) else ():
        split = SPLIT_WORDS.get(first.casefold())
        if not split or (rest and split != TEST):
            return []
        if spellings.setdefault(split, first) != first:  # of `test` and `holdout`, either may be the final one
            return []
        splits.append("_".join([split, *rest]))
    return splits if len(set(splits)) == len(paths) else []


def _differences(paths: Sequence[list[str]]) -> list[list[str]]:
    """Each path's words, without those that all begin or end with."""

    def shared(paths: Sequence[list[str]]) -> int:
        return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*paths, strict=False))))

    start, end = shared(paths), shared([words[::-1] for words in paths])
    return [words[start : len(words) - end] for words in paths]


def named_as_split(loaded: LoadedTable) -> LoadedTable:
    """Beside runs with splits, a run that logged only `preds_train.csv` must not be judged on it."""
    words = SPLIT_WORD.findall(loaded.source.location.rpartition("/")[2].replace(_MLFLOWS_TABLE, ""))
    if not words or SPLIT_ENDING.search(loaded.name):
        return loaded
    ending = f"_{SPLIT_WORDS[words[-1].casefold()]}"
    return replace(loaded, name=loaded.name + ending, qualifiers=tuple(each + ending for each in loaded.qualifiers))


def model_name(loaded: LoadedTable) -> str:
    return SPLIT_ENDING.sub("", loaded.name)
