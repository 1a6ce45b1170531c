"""Which tables are rankings, and which of their columns hold the query, the document, the score and the relevance."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, NoPredictionsError, quoted
from evalreport.options import OFF, Options
from evalreport.schema import conventions, ids
from evalreport.schema.conventions import name_key
from evalreport.schema.evidence import Evidence
from evalreport.schema.layouts import Layout
from evalreport.schema.roles import no_column_for, require, spelled
from evalreport.schema.schema import Schema
from evalreport.schema.values import read_truth
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.tasks.grading.tables import first_rows, refuse_options
from evalreport.tasks.ranking.judgements import Matched, Rows
from evalreport.tasks.ranking.metrics import Measure, measures_for
from evalreport.tasks.ranking.table import RankedTable, RankingSchema

# Of each role's names, the first that a table has wins.
_DOCUMENT = (
    "docid", "docno", "documentid", "corpusid", "passageid", "pid", "chunkid", "itemid", "productid", "candidateid",
    "doc", "document", "item",
)  # fmt: skip
_RELEVANCE = (*conventions.RELEVANCE, *conventions.TRUTH, *conventions.LOOSE_TRUTH, "grade", "clicked", "click")
_LOWEST_FIRST = ("rank", "position", "distance")
_SCORE = (*conventions.SCORE, *conventions.MARGIN, "similarity", *conventions.PREDICTION, *_LOWEST_FIRST)
_OUTPUT = re.compile("score|pred|prob|logit|output|similarity")
_HIGHEST_GRADE = 10  # scales of relevance end at 1 to 5, or at 10 as ratings do
_OF_CLASSES = {
    "positive", "score_of", "threshold", "beta", "cost_fp", "cost_fn", "min_precision", "min_recall", "top",
    "class_names", "proba", "confidence", "constant", "train", "own_metrics",
}  # fmt: skip


def _first_of(table: Table, keys: Sequence[str]) -> str | None:
    names = {name_key(name): name for name in reversed(table.names)}
    return next((names[key] for key in keys if key in names), None)


def _column(table: Table, given: str | None, flag: str, usual: Sequence[str]) -> str | None:
    return require(table, given, flag) if given else _first_of(table, usual)


def _options_ask_for_rows(options: Options, query: str) -> bool:
    """An option or a metric that ranking lacks says that each row is a case of its own."""
    keys = filter(None, (options.metric, *options.require))
    is_only_a_group = name_key(query) in {name_key(name) for name in (options.group, options.fold) if name}
    return bool(is_only_a_group or options.given().keys() & _OF_CLASSES or not all(map(_is_of_lists, keys)))


def _is_of_lists(key: str) -> bool:
    """Also one that is misspelled, such as `P@5`: its message should list the metrics of a ranking."""
    return bool(Measure.named_in(key.lower())) or "@" in key


def _options_ask_for_lists(options: Options) -> bool:
    measures = filter(None, (Measure.named_in(key or "") for key in (options.metric, *options.require)))
    has_depth = any(measure.suffix for measure in measures)
    return bool(options.query or (has_depth and not options.grade and not options.own_metrics))


def _looks_like_ranking(seen: Evidence) -> bool:
    """Queries repeat, and their rows have grades of relevance and scores that can order them."""
    table, options, judged = seen.table, seen.options, seen.labels or seen.table
    query = _first_of(table, conventions.QUERY)
    if not query or _options_ask_for_rows(options, query) or not _first_of(judged, conventions.QUERY):
        return False
    named = seen.model.score or seen.model.pred
    score = spelled(table.names, named) if named else _first_of(table, _SCORE)
    relevance = spelled(judged.names, options.truth) if options.truth else _first_of(judged, _relevance_names(seen))
    if not relevance or table[query].cells.is_vector or not _holds_relevance(judged[relevance]):
        return False
    queries = table[query].select(table[query].cells.encoded[0])
    if 2 * np.count_nonzero(np.bincount(queries)) > len(queries):
        return False
    has_documents = bool(_first_of(table, _DOCUMENT))
    if not score:  # it will be asked for
        return has_documents and name_key(relevance) in conventions.RELEVANCE and not (options.truth or options.grade)
    scores = table[score].cells
    is_label = name_key(score) in conventions.PREDICTION and not scores.has_fractions
    can_be_ordered = has_documents or seen.labels is not None or _varies_within(queries, judged[relevance])
    return scores.is_numeric and not is_label and can_be_ordered


def _holds_relevance(column: Column) -> bool:
    """Under a name such as `y_true`, fractions and large numbers are amounts to predict."""
    if not column.cells.is_numeric:
        return _is_true_or_false(column)
    if name_key(column.name) in conventions.RELEVANCE:
        return True
    return not column.cells.has_fractions and not (column.numbers() > _HIGHEST_GRADE).any()


def _varies_within(queries: Array, relevance: Column) -> bool:
    """If it never does, the query itself is what was classified, and some queries were asked more than once."""
    codes = relevance.select(relevance.cells.encoded[0])
    return bool((codes != codes[first_rows(queries)][queries]).any())


def _is_true_or_false(column: Column) -> bool:
    cells = column.cells
    return not cells.is_vector and {str(cell).lower() for cell in cells.head} <= {"true", "false"}


def _relevance_names(seen: Evidence) -> Sequence[str]:
    """BEIR calls its judgements `score`."""
    return (*_RELEVANCE, "score") if seen.labels else _RELEVANCE


def _propose(seen: Evidence) -> Schema | None:
    if seen.options.task:
        is_ranking = seen.options.task == "ranking"
    else:
        is_trec = any(str(each.layout).startswith("trec") for each in (seen.table, seen.labels) if each)
        is_ranking = is_trec or _options_ask_for_lists(seen.options) or _looks_like_ranking(seen)
    return RankingSchema(None, task="ranking") if is_ranking else None


def _needed(table: Table, name: str | None, role: str, remedy: str) -> Column:
    if name is None:
        raise NoPredictionsError(no_column_for(role, table, remedy))
    return table[name]


def _keys(table: Table, options: Options, is_joined: bool) -> tuple[Column, Column | None]:
    """The queries and the documents. The judgements may have usual names where the run has those of the options."""

    def found(given: str | None, flag: str, usual: Sequence[str]) -> str | None:
        own = given and (spelled(table.names, given) or (not is_joined and _first_of(table, usual)))
        return own or _column(table, given, flag, usual)

    queries = _needed(table, found(options.query, "--query", conventions.QUERY), "the queries", "Name it with --query")
    document = None if options.id == OFF else found(options.id, "--id", _DOCUMENT if is_joined else (*_DOCUMENT, "id"))
    documents = None if is_joined and not document else _needed(table, document, "the documents", "Name it with --id")
    for column in filter(None, (queries, documents)):
        if table.layout is None and (missing := column.missing()).any():  # TREC's lines have all their fields
            raise column.refuse(missing.argmax(), "names nothing. Fill it in, or remove the row")
    return queries, documents


def _is_lowest_first(column: Column) -> bool:
    """`cosine_distance` and `bm25_rank` are, but not `page_rank` with its fractions, nor `rank_score`."""
    words = set(re.split(r"[\W_]+", column.name.lower()))
    is_a_place = bool(words & {"rank", "position"}) and not column.cells.has_fractions
    return name_key(column.name) in _LOWEST_FIRST or ("score" not in words and ("distance" in words or is_a_place))


def _refuse_two_orders(table: Table, queries: Column, column: Column, scores: Array) -> None:
    """A log's `position` is where a document was shown, and the model's order may be in a column of another name."""
    for other in table.columns:
        if other.name != column.name and _OUTPUT.search(name_key(other.name)) and other.cells.has_fractions:
            (codes,) = ids.joint_codes([queries])
            order = np.lexsort((-other.numbers(), -scores, codes))
            if ((np.diff(other.numbers()[order]) > 0) & (np.diff(codes[order]) == 0)).any():
                raise EvalReportError(
                    f"{table.origin.name}: {quoted(column.name)} and {quoted(other.name)} put the documents in "
                    "different orders. Name the model's with --score, or give --score for each to compare them."
                )


def _scores(seen: Evidence, queries: Column) -> tuple[Column, Array, tuple[str, ...]]:
    table, given = seen.table, seen.model.score or seen.model.pred
    name = _column(table, given, "--score" if seen.model.score else "--pred", _SCORE)
    column = _needed(table, name, "the scores", "Name it with --score, once for each model")
    scores = column.numbers() * (-1 if _is_lowest_first(column) else 1)
    if not given and _is_lowest_first(column):
        _refuse_two_orders(table, queries, column, scores)
    if not (missing := np.isnan(scores)).any():
        return column, scores, ()
    if not seen.options.drop_missing:
        problem = (
            f"is not a usable score ({missing.sum():,} in all). With --drop-missing such documents are ranked last"
        )
        raise column.refuse(missing.argmax(), problem)
    return column, np.where(missing, -np.inf, scores), (f"Ranked last {missing.sum():,} documents without a score.",)


def _relevance(seen: Evidence) -> tuple[Column, Array]:
    judged = seen.labels or seen.table
    name = _column(judged, seen.options.truth, "--truth", _relevance_names(seen))
    other_way = "add a column of ones if every row is relevant" if seen.labels else "give the judgements with --labels"
    column = _needed(judged, name, "the relevance", f"Name it with --truth, or {other_way}")
    relevance = read_truth(column, {}, "regression").numbers
    if np.isinf(relevance).any() or np.isnan(relevance).all():
        raise column.refuse(
            (~np.isfinite(relevance)).argmax(), "is not a grade of relevance. Give numbers, with 0 for none"
        )
    return column, relevance


def _refuse_trec_files_out_of_place(table: Table, labels: Table | None) -> None:
    if table.layout == "trec_qrels":
        raise NoPredictionsError(f"{table.origin.name} holds TREC judgements, not a run. Give it with --labels.")
    if table.layout == "trec_run" and labels is None:
        raise EvalReportError(f"{table.origin.name} is a TREC run. Give its judgements (qrels) with --labels.")
    if labels and labels.layout == "trec_run":
        raise EvalReportError(f"{labels.origin.name} is a TREC run. --labels takes the judgements (qrels).")


def _run_table(seen: Evidence, schema: Schema) -> RankedTable:
    assert isinstance(schema, RankingSchema)
    table, labels, options = seen.table, seen.labels, seen.options
    refuse_options(options, ["constant"], "ranking")
    _refuse_trec_files_out_of_place(table, labels)
    queries, documents = _keys(table, options, is_joined=labels is None)
    (score_column, scores, notes), (relevance_column, relevance) = _scores(seen, queries), _relevance(seen)
    judged = Rows(*(_keys(labels, options, is_joined=False) if labels else (queries, documents)), relevance)
    schema = replace(
        schema,
        query=queries.name,
        document=documents.name if documents else None,
        score=score_column.name,
        is_lowest_first=_is_lowest_first(score_column),
        relevance=relevance_column.name,
        is_joined=labels is None,
        measures=measures_for([options.metric, *options.require]),
    )
    run = RankedTable.of(seen, schema, Matched(Rows(queries, documents, scores), [judged]))
    if labels:  # its judgements are final, and here each run has a thread of its own
        _ = run.matched.lists
    return replace(run, notes=(*table.notes, *notes))


LAYOUT = Layout("a ranking", _propose, _run_table)
