"""The ordered table of layouts. The first that fits a table gives its columns their roles.

Options come first, and then the names that say most. The less a name says, the more the values must show.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from evalreport.common import limits
from evalreport.errors import EvalReportError, NoPredictionsError, listing, nearest, quoted
from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.categories import categories_of
from evalreport.schema.class_names import ClassColumns
from evalreport.schema.class_scores import (
    are_shares,
    bare_distribution,
    distribution,
    per_class,
    per_position,
)
from evalreport.schema.evidence import Evidence, named_models
from evalreport.schema.labels_file import with_truth
from evalreport.schema.roles import columns_of, no_column_for, require
from evalreport.schema.run_table import RunTable
from evalreport.schema.scales import is_rating
from evalreport.schema.schema import Schema, Scores
from evalreport.schema.unsupported import refuse_detections, refuse_quantiles
from evalreport.schema.values import is_whole, normalise
from evalreport.sources.table import LoadedTable, Table


@dataclass(frozen=True)
class Layout:
    name: str
    propose: Callable[[Evidence], Schema | None]  # None if the table is not laid out so
    run_table: Callable[[Evidence, Schema], RunTable] = RunTable.joined


def runs_in(loaded: LoadedTable, labels: Table | None, layouts: Sequence[Layout], options: Options) -> list[RunTable]:
    runs = []
    for stacked, table in _stacked_models(loaded.table, options.run_column).items():
        join = cache(partial(with_truth, table, labels, options))
        for model in named_models(options):
            name = "/".join(filter(None, (stacked, model.name))) or loaded.name
            runs.append(by_first_fit(Evidence(name, loaded, table, labels, model, options, join), layouts))
    return runs


def _stacked_models(table: Table, run_column: str | None) -> dict[str, Table]:
    """In the order in which they first appear."""
    if run_column is None:
        return {"": table}
    models = categories_of(table[require(table, run_column, "--run-column")], limits.RUNS, "runs")
    return {name: table.take(rows) for name, rows in sorted(models.rows().items(), key=lambda item: item[1][0])}


def by_first_fit(seen: Evidence, layouts: Sequence[Layout]) -> RunTable:
    refuse_detections(seen.table, seen.options)
    for layout in layouts:
        if schema := layout.propose(seen):
            return layout.run_table(seen, replace(schema, layout=layout.name))
    table = seen.table
    refuse_quantiles(table)
    has_hint = seen.columns.hint_at_predictions() or any("score" in name.lower() for name in table.names)
    message = no_column_for("the predictions", table, "Name it with --pred, --score or --proba")
    raise EvalReportError(message) if has_hint else NoPredictionsError(message)


def _prediction_alone(seen: Evidence) -> Schema | None:
    """A model's only output is its prediction, whatever it is called."""
    outputs = seen.table.outputs
    prediction = seen.prediction or (outputs[0] if len(outputs) == 1 else None)
    return Schema(seen.truth.column.name, prediction, spellings=seen.truth.spellings) if prediction else None


def _with_scores(find: Callable[[Evidence], Scores | None], is_option: bool = False) -> Callable[..., Schema | None]:
    def propose(seen: Evidence) -> Schema | None:
        if not (is_option or seen.may_have_scores) or not (scores := find(seen)):
            return None
        prediction = seen.prediction if seen.predicted else _label_as_prediction(seen, scores)
        return Schema(seen.truth.column.name, prediction, scores, spellings=seen.truth.spellings)

    return propose


def _label_as_prediction(seen: Evidence, scores: Scores) -> str | None:
    """mljar, PyCaret 2 and Hugging Face pipelines call their prediction `label`; others so call a copy of the truth."""
    table, truth = seen.columns.table, seen.truth
    for name in seen.columns.usual(["label"]):
        label = truth.alike(table[name])
        is_no_copy = label.counts.keys() & truth.counts.keys() and label.disagreement(truth) is not None
        is_beside_confidence = scores.form != "per_class" and not (table[scores.columns[0]].numbers() < 0.5).any()
        if is_no_copy or is_beside_confidence:
            return name
    return None


def _in_column(seen: Evidence, name: str | None, owner: tuple[str, ...] = ()) -> Scores | None:
    if name is None:
        return None
    return per_position(seen, name) if seen.columns.table[name].cells.is_vector else Scores("single", (name,), owner)


def _option_score(seen: Evidence) -> Scores | None:
    if not seen.model.score:
        return None
    name = require(seen.join().columns.table, seen.model.score, "--score")
    return _in_column(seen, name, () if seen.model.name else seen.class_names.owner_of(name))


def _option_confidence(seen: Evidence) -> Scores | None:
    name = seen.options.confidence
    return Scores("confidence", (require(seen.columns.table, name, "--confidence"),)) if name else None


def _option_proba(seen: Evidence) -> Scores | None:
    pattern, table = seen.options.proba, seen.columns.table
    if not pattern:
        return None
    if pattern in table and table[pattern].cells.is_vector:
        return per_position(seen, pattern)
    if not (family := seen.class_names.matching(pattern, table.names)):
        raise EvalReportError(
            f"{table.origin.name}: --proba {quoted(pattern)} matches no column."
            f"{nearest(pattern, table.names)} {columns_of(table)}"
        )
    table.prefetch(set(family.values()))
    return per_class(seen, family)


def _vector_prediction(seen: Evidence) -> Scores | None:
    return per_position(seen, seen.prediction) if seen.prediction and not seen.predicted else None


def _best(seen: Evidence, families: Iterable[ClassColumns]) -> Scores | None:
    """The family that names most of the true classes."""
    known = [(len(seen.class_names.known(family)), family) for family in families if family]
    best = [family for count, family in known if count == max(count for count, _ in known)]
    if len(best) > 1:
        firsts = [next(iter(family.values())) for family in best]
        raise EvalReportError(
            f"{seen.table.origin.name} has several sets of class columns, such as {listing(firsts)}. "
            "Choose one with --proba, as in --proba 'proba_*'."
        )
    return per_class(seen, best[0]) if best else None


def _affixed_distribution(seen: Evidence) -> Scores | None:
    families = seen.families(lambda affix: affix != "p" and "logit" not in affix)
    return _best(seen, (distribution(seen, family) for family in families))


def _named_per_class(word: str, seen: Evidence) -> Scores | None:
    def scores_of(family: ClassColumns) -> ClassColumns:
        named = family if all(map(is_whole, family)) else seen.class_names.known(family)
        return named if len(named) > 1 else {}

    return _best(seen, map(scores_of, seen.families(lambda affix: word in affix)))


def _usual_score(seen: Evidence) -> Scores | None:
    return _in_column(seen, seen.usual_score(conventions.SCORE, "score", "--score"))


def _mljar_score(seen: Evidence) -> Scores | None:
    for match in filter(None, map(conventions.SCORE_PATTERN.fullmatch, seen.columns.free)):
        return Scores("single", (match[0],), tuple({normalise(match["positive"])} & seen.truth.counts.keys()))
    return None


def _bare_distribution(seen: Evidence) -> Scores | None:
    lettered = (distribution(seen, family) for family in seen.families("p".__eq__))
    return _best(seen, lettered) or _best(seen, [bare_distribution(seen)])


def _score_for_every_class(seen: Evidence) -> Scores | None:
    known, classes = seen.class_names.known, len(seen.truth.counts)
    scores = [known(family) for family in seen.families(lambda affix: "score" in affix)]
    others = (seen.numeric(known(seen.bare_names)), *map(known, seen.families(lambda affix: "score" not in affix)))
    shares = [family for family in others if are_shares(seen, family)]
    return _best(seen, (family for family in (*scores, *shares) if len(family) == classes > 1))


def _usual_margin(seen: Evidence) -> Scores | None:
    return _in_column(seen, seen.usual_score(conventions.MARGIN, "score", "--score"))


def _one_class(seen: Evidence) -> Scores | None:
    """`pred_1` and `score_1` count only alone, since beside `pred_2` and `score_2` they number models."""
    if len(seen.truth.counts) > 2:
        return None
    known = seen.class_names.known
    alone = [family for family in seen.families(bool) if len(family) == 1]
    by_strength = (
        seen.families(lambda affix: "prob" in affix),
        seen.families(lambda affix: "logit" in affix),
        [family for family in seen.families(lambda affix: "score" in affix) if family in alone],
        [family for family in seen.families("p".__eq__) or alone if are_shares(seen, known(family))],
    )
    return next(filter(None, (_best(seen, map(known, families)) for families in by_strength)), None)


def _usual_confidence(seen: Evidence) -> Scores | None:
    name = seen.usual_score(conventions.CONFIDENCE, "confidence", "--confidence")
    return Scores("confidence", (name,)) if name and not is_rating(seen.columns.table[name]) else None


# fmt: off
LAYOUTS = (
    Layout("--score",                       _with_scores(_option_score, is_option=True)),
    Layout("--confidence",                  _with_scores(_option_confidence, is_option=True)),
    Layout("--proba",                       _with_scores(_option_proba, is_option=True)),
    Layout("a vector as the prediction",    _with_scores(_vector_prediction)),                   # Hugging Face
    Layout("probabilities that sum to 1",   _with_scores(_affixed_distribution)),                # .pred_cat, .pred_dog
    Layout("a probability for each class",  _with_scores(partial(_named_per_class, "prob"))),    # proba_cat, proba_dog
    Layout("a logit for each class",        _with_scores(partial(_named_per_class, "logit"))),   # logit_0, logit_1
    Layout("a score",                       _with_scores(_usual_score)),                         # y_score, probability
    Layout("a score named after two classes", _with_scores(_mljar_score)),                       # mljar
    Layout("bare classes that sum to 1",    _with_scores(_bare_distribution)),                   # cat, dog; p0, p1
    Layout("a score for each class",        _with_scores(_score_for_every_class)),               # score_cat, score_dog
    Layout("a margin",                      _with_scores(_usual_margin)),                        # logits, margin
    Layout("one class's score",             _with_scores(_one_class)),                           # proba_cat, p1
    Layout("a confidence",                  _with_scores(_usual_confidence)),                    # PyCaret
    Layout("a prediction alone",            _prediction_alone),
)
# fmt: on
