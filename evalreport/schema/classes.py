"""The classes of a report: their labels, their order, their names and the positive one."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError, listing, quoted, unknown
from evalreport.options import Options
from evalreport.schema.conventions import USUAL_PAIRS
from evalreport.schema.values import TargetValues, is_whole, normalise, too_many_classes

# A class this small is what a model is built to find. A larger minority may as well be the healthy ones.
RARE_SHARE = 0.2


@dataclass(frozen=True)
class Classes:
    """Of two labels the second is the positive; more are in scikit-learn's order."""

    labels: list[str]
    given_names: Mapping[str, str]
    note: str | None = None
    is_positive_guessed: bool = False  # nothing but a small difference in size says which of two is the positive
    is_positive_the_rarer: bool = False  # and was chosen for that
    abstentions: tuple[str, ...] = ()  # labels that some run predicts, and that are neither of two classes

    @lazy
    def positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @lazy
    def names(self) -> list[str]:
        return [self.given_names.get(label, label) for label in self.labels]

    def position_of(self, text: str, flag: str) -> int:
        """Of a class that the user gives by label or by name."""
        if text in self.names:
            return self.names.index(text)
        if normalise(text) not in self.positions:
            raise unknown(f"{flag}: there is no class", text, self.names)
        return self.positions[normalise(text)]

    def holds_for(self, rows: Sequence[int]) -> bool:
        """Whether these rows of each class would choose the same positive class as a sample did, and as surely."""
        if not self.is_positive_the_rarer:
            return True
        return _rarer(dict(zip(self.labels, rows, strict=True))) == (self.labels[1], self.is_positive_guessed)

    def typed(self) -> Array:
        """The labels as a user's own function expects them."""
        return np.array(list(map(int, self.labels)) if all(map(is_whole, self.labels)) else self.labels)


def _named_labels(options: Options) -> dict[str, list[str]]:
    """The labels that are given each name. Several with one name are spellings of one class."""
    labels: dict[str, list[str]] = {}
    for label, name in (options.class_names or {}).items():
        labels.setdefault(name, []).append(normalise(label))
    return labels


def spellings_of(options: Options) -> dict[str, str]:
    """Each way to write a named class, to its label: the first that was given that name."""
    spellings: dict[str, str] = {}
    for name, labels in _named_labels(options).items():
        for text in (*labels, normalise(name)):
            if spellings.setdefault(text, labels[0]) != labels[0]:
                raise EvalReportError(
                    f"--class-names: {quoted(text)} is one class's label and another's name. Use words."
                )
    return spellings


def usual_pair(labels: Collection[str]) -> tuple[str, str] | None:
    """The (negative, positive) that these labels are, or that a single label is one of."""
    spelling = {label.casefold(): label for label in labels}
    for negative, positive in USUAL_PAIRS:
        if spelling and spelling.keys() <= {negative, positive}:
            return spelling.get(negative, negative), spelling.get(positive, positive)
    return None


def class_labels(
    truths: Sequence[TargetValues], predictions: Sequence[TargetValues], scored: Collection[str]
) -> set[str]:
    """`scored` are the labels that have scores. Beside two classes, a third predicted label is an abstention."""
    labels = {label for truth in truths for label in truth.counts} | set(scored)
    return labels if len(labels) == 2 else labels.union(*(values.counts for values in predictions))


def find_classes(
    truths: Sequence[TargetValues], predictions: Sequence[TargetValues], scored: Collection[str], options: Options
) -> Classes:
    """The first truth decides which class is rare."""
    is_declared_multiclass = options.task == "multiclass"
    for values in (*truths, *predictions):
        _refuse_other_than_classes(values)
        if not is_declared_multiclass:
            _refuse_sets(values)
    in_truth = {label for truth in truths for label in truth.counts}
    every_label = in_truth.union(scored, *(values.counts for values in predictions))
    _refuse_clashes([*truths, *predictions], every_label)
    for values in predictions:
        _refuse_other_spelling(values, in_truth)
        if not is_declared_multiclass or not values.counts.keys() & in_truth:
            _refuse_other_vocabulary(values, in_truth | set(scored))
    labels = every_label if is_declared_multiclass else class_labels(truths, predictions, scored)
    names = {spelled[0]: name for name, spelled in _named_labels(options).items()}
    # A name for a class without rows is fine, unless a class with rows lacks one: then it was mistyped.
    if in_truth - names.keys() and (stray := [label for label in names if label not in every_label]):
        raise unknown("--class-names: there is no class", stray[0], sorted(labels))

    ordered = sorted(labels, key=lambda label: (int(label), label)) if all(map(is_whole, labels)) else sorted(labels)
    if len(ordered) > 2 and options.task == "binary":
        odd = min(ordered, key=lambda label: sum(truth.counts.get(label, 0) for truth in truths))
        problem = f"makes {len(ordered)} classes ({listing(ordered, 6)}), but --task binary needs two"
        holder = next((values for values in (*truths, *predictions) if odd in values.counts), truths[0])
        raise holder.column.refuse(holder.first_row_of(odd), problem)
    if len(ordered) > 2 or (is_declared_multiclass and len(ordered) == 2):
        return Classes(ordered, names)
    pair = _two_classes(ordered, truths[0].counts, names, options.positive)
    return replace(pair, abstentions=tuple(sorted(every_label - labels)))


def _rarer(rows: Mapping[str, int]) -> tuple[str, bool]:
    """Of equals, the last in sorted order; and whether it is too common to be plainly the positive class."""
    label = min(sorted(rows, reverse=True), key=rows.__getitem__)
    return label, rows[label] > RARE_SHARE * sum(rows.values())


def _two_classes(labels: list[str], rows: Mapping[str, int], names: Mapping[str, str], positive: str | None) -> Classes:
    pair = usual_pair(labels)
    if len(labels) == 1:
        other = next(
            (label for label in (*names, *(pair or ()), positive) if label and normalise(label) not in labels), None
        )
        labels = list(pair) if pair and other in pair else [labels[0], normalise(other or f"not {labels[0]}")]
    classes = Classes(labels, names)
    is_rarer = is_guessed = False
    if positive is not None:
        chosen, why = labels[classes.position_of(positive, "--positive")], "as --positive says"
    elif named := usual_pair(classes.names):
        chosen, why = labels[classes.names.index(named[1])], "the usual one of its pair"
    elif pair and set(pair) == set(labels):
        chosen, why = pair[1], "the usual one of its pair"
    else:
        chosen, is_guessed = _rarer({label: rows.get(label, 0) for label in labels})
        is_rarer, why = True, "the rarer class"
    note = f"The positive class is {quoted(names.get(chosen, chosen))}, {why}."
    return Classes([label for label in labels if label != chosen] + [chosen], names, note, is_guessed, is_rarer)


def _refuse_other_than_classes(values: TargetValues) -> None:
    rows = sum(values.counts.values())
    if values.keys is None or (values.has_fractions and len(values.counts) > max(rows / 2, 50)):
        raise values.column.refuse(0, "is a measurement, not a class. Use --task regression, or --score for a score")
    if len(values.counts) == rows > 1000:
        raise values.column.refuse(
            0, "is one of a kind, like every value there. If this is an id, use --truth or --pred"
        )


def _refuse_sets(values: TargetValues) -> None:
    pieces = Counter(piece.strip() for label in values.counts for piece in set(label.split("|")))
    for label in values.counts:
        listed = [piece.strip() for piece in re.split("[,;]", label)]
        is_spaced_codes = re.fullmatch(r"\d+( \d+)+", label) and any(map(is_whole, values.counts))
        if (
            re.fullmatch(r"""[\[({]\s*['"].*[\])}]|\[.*,.*\]|\{.*,.*\}|\[\]""", label)
            or ("|" in label and any(pieces[piece.strip()] > 1 for piece in label.split("|")))
            or (len(listed) > 1 and all(piece in values.counts for piece in listed))
            or is_spaced_codes
        ):
            raise values.column.refuse(
                values.first_row_of(label),
                "could be a set of labels, or one class. Say which with --task multilabel or --task multiclass",
            )


def _refuse_clashes(columns: Sequence[TargetValues], labels: Collection[str]) -> None:
    if len(labels) > limits.CLASSES:
        raise columns[-1].column.refuse(0, too_many_classes(len(labels)))
    seen: dict[str, str] = {}
    for values in columns:
        for label in sorted(values.counts, key=values.counts.__getitem__, reverse=True):
            if seen.setdefault(label.casefold(), label) != label:
                raise values.column.refuse(
                    values.first_row_of(label),
                    f"differs from {quoted(seen[label.casefold()])} only in letter case. Spell each class one way, or "
                    f"merge them with {_merging({label: seen[label.casefold()]})}",
                )


def _merging(twins: Mapping[str, str]) -> str:
    """The option that makes each pair one class. Its value must not start with a minus, like another option."""
    pairs = (f"{twin}={label}" if label.startswith("-") else f"{label}={twin}" for label, twin in twins.items())
    return f"--class-names {shlex.quote(','.join(islice(pairs, 12)))}"


def _plainly(label: str) -> str | float:
    return float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else label.strip(" .!'\"*").casefold()


def _refuse_other_spelling(predicted: TargetValues, in_truth: set[str]) -> None:
    """`No.` for `no`, `1` for `01`, or -1 for 0, would count as wrong on every row."""
    plain = {_plainly(label): label for label in in_truth}
    if len(plain) < len(in_truth):  # the truth itself makes such fine distinctions, as between 1.1 and 1.10
        return
    foreign = sorted(predicted.counts.keys() - in_truth)
    twins = {label: plain[_plainly(label)] for label in foreign if _plainly(label) in plain}
    codings = [{"0", "1"}, {"-1", "1"}]
    otherwise = "write it otherwise"
    if foreign and in_truth in codings and set(predicted.counts) in codings:
        twins = {foreign[0]: min(in_truth)}
        otherwise = "as when -1 flags an outlier, write the predictions in the truth's own labels"
    for label, twin in twins.items():
        raise predicted.column.refuse(
            predicted.first_row_of(label),
            f"seems another way to write the true class {quoted(twin)}. If so, add {_merging(twins)}; if not, "
            f"{otherwise}",
        )


def _refuse_other_vocabulary(predicted: TargetValues, in_truth: set[str]) -> None:
    foreign = [label for label in predicted.counts if label not in in_truth]
    true_classes = f"the true classes ({listing(sorted(in_truth), 6)})"
    if len(in_truth) > 1 and len(foreign) == len(predicted.counts):
        raise predicted.column.refuse(
            0,
            f"is not among {true_classes}, nor is any other prediction. Map codes to classes, as in "
            "--class-names 0=healthy,1=cancer, or use --score if this is a score",
        )
    if not foreign or predicted.words:
        return
    row = predicted.first_row_of(foreign[0])
    if len(in_truth) == 2 and len(foreign) > 2:
        raise predicted.column.refuse(
            row, f"is not among {true_classes}. Use --score if this is a score, or else say what it is with --task"
        )
    if not all(map(is_whole, (*in_truth, *foreign))):
        return
    # XGBoost and PyTorch count from 0, and R from 1.
    shifted = ({str(int(label) + step) for label in in_truth} for step in (-1, 1))
    is_shifted = len(in_truth) > 2 and set(predicted.counts) in shifted
    if is_shifted or len(predicted.counts) == len(in_truth) == 2:
        raise predicted.column.refuse(
            row,
            f"is not among {true_classes}, so the predictions seem to be coded differently. Write both alike; if it is "
            "one more class, add --task multiclass",
        )
