"""Sources that are one run's splits by their names, such as `rf_train` and `rf_test`."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.common.words import SPLIT_WORD, SPLIT_WORDS, TEST, TRAIN
from evalreport.experiment.parts import SEPARATORS, SourcePart, cut_out, grouped, is_judged
from evalreport.options import OFF, Options
from evalreport.schema.conventions import name_key


def split_meant(value: str) -> str | None:
    """`train_2020` is training too, since to judge it would be wrong; `val_2020` may be one of several test sets."""
    words = [SPLIT_WORDS[word.casefold()] for word in SPLIT_WORD.findall(value)]
    if words[:1] == [TRAIN] and TEST not in words:
        return TRAIN
    return SPLIT_WORDS.get(name_key(value).removesuffix("set").removesuffix("data"))


def split_named(value: str) -> str:
    """Test sets keep their names."""
    meaning = split_meant(value) or ""
    return value if is_judged(meaning) and name_key(value) != TEST else meaning


def joined_by_name(parts: Sequence[SourcePart], options: Options) -> list[SourcePart]:
    """`rf_train` and `rf_test` are one run, and `rf_test_abroad` is another of its test sets.

    Unless some run has two splits, such words are just parts of names.
    """
    if options.split == OFF:
        return list(parts)
    words = {part: found[-1] for part in parts if (found := list(SPLIT_WORD.finditer(part.loaded.name)))}

    def family(part: SourcePart, stem: str) -> tuple[object, ...]:
        """A list under one name is one model, wherever its repeats are kept."""
        return None if part.seed else part.loaded.source.run_id or part.folder, stem

    stems = {part: cut_out(part.loaded.name, word) for part, word in words.items()}
    families = grouped(words, lambda part: family(part, stems[part]))
    splits = {part: split_named(word[0]) for part, word in words.items()}
    for part, word in words.items():
        before = part.loaded.name[: word.start()].rstrip(SEPARATORS)
        if is_judged(splits[part]) and before != stems[part] and family(part, before) in families:
            stems[part], splits[part] = before, part.loaded.name[word.start() :]
    families = grouped(words, lambda part: family(part, stems[part]))
    if all(len({splits[part] for part in members}) == 1 for members in families.values()):
        return list(parts)

    def is_split(part: SourcePart) -> bool:
        """Beside runs with splits, `xgb_test` is one too, but `dev baseline` is only a name."""
        has_others = len(families[family(part, stems[part])]) > 1
        return has_others or is_judged(splits[part]) or words[part].end() == len(part.loaded.name)

    def joined(part: SourcePart) -> SourcePart:
        name = stems[part] or (part.folder.name if part.folder else "run")
        return replace(part.named(name), owner=family(part, stems[part]), split=splits[part])

    return [joined(part) if part in words and is_split(part) else part for part in parts]
