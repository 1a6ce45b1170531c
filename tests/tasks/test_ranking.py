"""Rankings, against ir_measures (which wraps trec_eval) and scikit-learn."""

import gzip
from itertools import permutations
from pathlib import Path

import ir_measures
import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from ir_measures import AP, RR, P, R, nDCG
from pytest import approx
from scipy import stats
from sklearn import metrics

import evalreport
from tests.helpers import codes, refusal, results, values, write

ORACLE = {
    "ndcg@10": nDCG @ 10, "map": AP, "mrr": RR, "precision@10": P @ 10, "recall@100": R @ 100,
    "ndcg@3": nDCG @ 3, "ndcg": nDCG, "map@2": AP @ 2, "precision@1": P @ 1, "recall@4": R @ 4,
}  # fmt: skip
ASKING_FOR_ALL = [f"{key}>=0" for key in ORACLE]


def ranked(queries=120, length=12, skill=1.0, model=0):
    """Tables of one size hold the same documents."""
    relevance = np.random.default_rng(0).choice(3, queries * length, p=[0.7, 0.2, 0.1])
    score = skill * relevance + np.random.default_rng([model, 1]).normal(size=len(relevance))
    query, documents = np.repeat(np.arange(queries), length), [f"d{row}" for row in range(len(score))]
    return pd.DataFrame({"query_id": query, "doc_id": documents, "relevance": relevance, "score": score})


def by_query(table):
    return [metrics.ndcg_score([rows.relevance], [rows.score], k=10) for _, rows in table.groupby("query_id")]


def pairs(numbers):
    return st.dictionaries(st.tuples(st.integers(0, 4), st.integers(0, 14)), numbers, min_size=1, max_size=50)


@given(pairs(st.sampled_from([-1.5, 0.0, 0.25, 2.0, 7.0])), pairs(st.integers(0, 3)))
def test_trec_files_agree_with_trec_eval_ties_included(scores, judgements):
    scores, judgements = {(0, 99): 1.0} | scores, {(0, 98): 0} | judgements
    run = write("\n".join(f"{query} Q0 {doc} 1 {score} tag" for (query, doc), score in scores.items()), "run")
    qrels = write("\n".join(f"{query} 0 {doc} {grade}" for (query, doc), grade in judgements.items()), "qrels")
    expected = ir_measures.pytrec_eval.calc_aggregate(
        ORACLE.values(), ir_measures.read_trec_qrels(qrels), ir_measures.read_trec_run(run)
    )
    found = values(run, labels=qrels, require=ASKING_FOR_ALL)
    assert found == approx({key: expected[measure] for key, measure in ORACLE.items()}, abs=1e-9)


@given(st.integers(0, 1000))
def test_a_joined_table_agrees_with_scikit_learn_in_any_row_order(seed):
    table = ranked(15, model=seed).sample(frac=1, random_state=seed)
    found, queries = values(table), [rows for _, rows in table.groupby("query_id")]
    precisions = [metrics.average_precision_score(rows.relevance > 0, rows.score) for rows in queries]
    assert (found["ndcg@10"], found["map"]) == approx((np.mean(by_query(table)), np.mean(precisions)), abs=1e-9)


def test_the_query_is_the_unit_of_the_test():
    old, new = ranked(), ranked(skill=1.2, model=1)
    found = results({"old": old, "new": new[::-1]}, reference="old")
    oracle, comparison = stats.ttest_rel(by_query(new), by_query(old)), found.comparisons[0]
    assert (found.task, found.primary_metric, found.runs[0].rows) == ("ranking", "ndcg@10", 120)
    assert (comparison.low, comparison.high) == approx(tuple(oracle.confidence_interval()), abs=5e-4)
    wins = np.count_nonzero(np.subtract(by_query(new), by_query(old)) > 1e-12)
    assert f"wins on {wins} queries" in " ".join(found.conclusion.sentences)
    assert "unseen_documents" in {each.code for each in found.findings}


def test_the_same_order_within_queries_is_a_tie():
    table = ranked()
    found = results({"a": table, "b": table.assign(score=table.score + 3 * np.sin(table.query_id))})
    assert found.comparisons[0].difference == 0 and found.comparisons[0].verdict == "inconclusive"


def test_the_baseline_is_the_mean_over_every_order():
    grades, unlisted = [2, 0, 1, 0, 1], {"query_id": ["q"], "doc_id": ["x"], "relevance": [3]}
    judged = pd.concat(
        [pd.DataFrame({"query_id": "q", "doc_id": list("abcde"), "relevance": grades}), pd.DataFrame(unlisted)]
    )
    qrels = {"q": dict(zip(judged.doc_id, judged.relevance.tolist(), strict=True))}
    orders = [{"q": dict(zip("abcde", map(float, order), strict=True))} for order in permutations(range(5))]
    each = [ir_measures.pytrec_eval.calc_aggregate(ORACLE.values(), qrels, order) for order in orders]
    run = {"query_id": ["q"] * 5, "doc_id": list("abcde"), "score": [0.1, 0.2, 0.3, 0.4, 0.5]}
    (baseline,) = results(run, labels=judged.reset_index(drop=True), require=ASKING_FOR_ALL).baselines
    for key, measure in ORACLE.items():
        is_blind = key in ("precision@10", "recall@100")
        assert baseline.metrics[key].value == (None if is_blind else approx(np.mean([one[measure] for one in each])))


def test_random_scores_do_not_beat_the_baseline():
    assert "no_better_than_baseline" in codes(ranked(skill=0))
    assert "no_better_than_baseline" not in codes(ranked()) | codes(ranked(), metric="recall@100")


def test_without_ids_ties_put_relevant_rows_last():
    table = {"qid": [1, 1, 1, 2, 2, 2], "label": [1, 0, 0, 0, 0, 1], "score": [0.5] * 6}
    assert values(table)["mrr"] == approx(1 / 3)
    assert {"tied_scores", "constant_prediction"} <= codes(table)
    assert "tied_scores" not in codes(ranked())


class TestJudgementsApart:
    def files(self, table):
        lines = "".join(f"{row.query_id}\tQ0\t{row.doc_id}\t0\t{row.score}\tmine\n" for row in table.itertuples())
        qrels = "\n".join(f"{row.query_id} 0 {row.doc_id} {row.relevance}" for row in ranked().itertuples())
        return write(gzip.compress(lines.encode()), "input.mine"), write(qrels, "judged.51-100")

    def test_a_missing_query_scores_zero(self):
        table = ranked().query("query_id >= 20")
        run, qrels = self.files(table)
        assert values(run, labels=qrels)["ndcg@10"] == approx(np.sum(by_query(table)) / 120)
        assert "missing_queries" in codes(run, labels=qrels) and "unseen_documents" not in codes(run, labels=qrels)
        assert values(run, labels=qrels, common_rows=True)["ndcg@10"] == approx(np.mean(by_query(table)))

    def test_a_run_cannot_say_which_slice_a_missing_query_is_in(self):
        judged, kinds = ranked().drop(columns="score"), ranked().query_id % 2
        run = ranked().drop(columns="relevance").assign(kind=kinds)[120:].reset_index(drop=True)
        assert "--common-rows" in refusal(run, labels=judged, slice="kind")
        assert results(run, labels=judged, slice="kind", common_rows=True).runs[0].slices["kind"]["1"].rows == 55
        assert results(run, labels=judged.assign(kind=kinds), slice="kind").runs[0].slices["kind"]["1"].rows == 60

    def test_files_in_the_wrong_place_are_refused(self):
        run, qrels = self.files(ranked())
        assert "--labels" in refusal(run) and "not a run" in refusal(qrels, labels=run)
        assert "none of its queries" in refusal(run, labels=write("x 0 d1 1", "other"))

    def test_ranks_and_beirs_judgements(self):
        table = ranked()
        run = table[["query_id", "doc_id"]].assign(rank=table.groupby("query_id").score.rank(ascending=False))
        judged = table[table.relevance > 0].iloc[:, :3].set_axis(["query-id", "corpus-id", "score"], axis=1)
        expected = [each for each in by_query(table) if each]
        assert values(run, labels=judged.reset_index(drop=True))["ndcg@10"] == approx(np.mean(expected))


class TestJoinedTablesShareTheirJudgements:
    def test_leaving_out_relevant_documents_does_not_help(self):
        whole = ranked()
        best_only = whole.loc[whole.groupby("query_id").relevance.idxmax()].reset_index(drop=True)
        found = results({"whole": whole, "best_only": best_only}, query="query_id")
        assert found.ranking[0] == "whole" and found.run("best_only").metrics["recall@100"].value < 0.5

    def test_leaving_out_hard_queries_does_not_help(self):
        whole = ranked()
        easy = whole[whole.query_id.isin(np.flatnonzero(np.array(by_query(whole)) > 0.6))].reset_index(drop=True)
        found = results({"whole": whole, "easy": easy}, require="ndcg@10>=reference")
        assert found.ranking == ["whole", "easy"] and not found.passed

    def test_without_document_ids_neither_helps(self):
        whole = ranked().drop(columns="doc_id")
        short = whole.sort_values("score").groupby("query_id").tail(2).query("query_id >= 10").reset_index(drop=True)
        found = results({"whole": whole, "short": short}, require="ndcg@10>=reference")
        with_ids = results({"whole": ranked(), "short": ranked()[ranked().score.isin(short.score)]})
        assert not found.passed
        for name in ("whole", "short"):
            assert found.run(name).metrics == with_ids.run(name).metrics

    def test_nor_in_a_history_unless_the_judgements_changed(self):
        whole = ranked()
        short = whole.sort_values("score").groupby("query_id").tail(2).reset_index(drop=True)
        assert results({"whole": whole, "short": short}, history=True).decision.action == "keep"
        anew = whole.assign(relevance=2 - whole.relevance)
        found = results({"whole": whole, "anew": anew}, history=True)
        assert found.run("anew").metrics["ndcg@10"].value == approx(np.mean(by_query(anew)))

    def test_other_queries_are_other_rows(self):
        table = ranked()
        assert "different_rows" in codes({"a": table, "b": table.assign(query_id=table.query_id + 1000)})

    def test_two_judgements_of_one_document_are_refused(self):
        table = ranked()
        assert "another relevance" in refusal({"a": table, "b": table.assign(relevance=2 - table.relevance)})


def test_what_is_not_a_ranking():
    table = ranked().assign(label=lambda rows: rows.relevance.clip(0, 1)).drop(columns="relevance")
    assert results(table).task == "ranking"
    for options in ({"metric": "roc_auc"}, {"group": "query_id"}, {"threshold": 0.5}, {"task": "binary"}):
        assert results(table, **options).task == "binary"
    assert results(table.assign(query_id=range(len(table)))).task == "binary"
    assert "--query does not apply" in refusal(table, task="binary", query="query_id")
    assert "--threshold does not apply" in refusal(table, query="query_id", threshold=0.5)


def test_columns_by_option():
    table = ranked().set_axis(["search", "page", "stars", "old"], axis=1).assign(new=ranked(skill=2).score)
    found = results(table, query="search", id="page", truth="stars", score=["old", "new"], metric="ndcg@5")
    assert (found.primary_metric, found.ranking) == ("ndcg@5", ["new", "old"])


def test_bad_rows_are_refused():
    table = ranked()
    assert "listed twice" in refusal(pd.concat([table, table[:1]], ignore_index=True))
    long = ranked(3, 9000)
    assert "'d9001'" in refusal(pd.concat([long, long[9001:9002]], ignore_index=True))
    assert "names nothing" in refusal(table.assign(doc_id=table.doc_id.where(table.index != 5)))
    assert "has no metric 'ndcg@0'" in refusal(table, query="query_id", metric="ndcg@0")
    assert "differs from other rows of its query" in refusal(table.assign(kind=table.index % 2), slice="kind")
    gappy = table.assign(score=table.score.where(table.index % 5 > 0))
    assert "not a usable score" in refusal(gappy)
    assert values(gappy, drop_missing=True) == values(gappy.fillna({"score": -99}))


def test_slices_weights_and_groups_are_of_queries():
    table = ranked(600).assign(kind=lambda rows: np.array(list("abc"))[rows.query_id % 3])
    table.loc[table.kind == "c", "score"] *= -1
    scores = np.array(by_query(table))
    found = results(table, slice="kind", require="ndcg@10>=0.6 per kind")
    weak = found.runs[0].slices["kind"]["c"]
    assert weak.rows == 200 and weak.weak and weak.metrics["ndcg@10"].value == approx(scores[2::3].mean())
    assert not found.passed and results(table, slice="auto").found_slices[0].where == {"kind": "c"}
    weighted = values(table.assign(traffic=table.query_id), weight="traffic")
    assert weighted["ndcg@10"] == approx(np.average(scores, weights=np.arange(600)))
    assert "600 queries in 60 groups by `user_id`" in results(table.assign(user_id=table.query_id // 10)).read_as


def test_seeds_splits_and_stacked_models():
    repeats = [ranked(model=seed) for seed in range(3)]
    run = results({"a": repeats}).runs[0]
    assert len(run.seeds) == 3 and run.metrics["ndcg@10"].value == approx(np.mean(list(map(by_query, repeats))))

    table = repeats[0].assign(split=lambda rows: np.where(rows.query_id < 50, "train", "test"))
    run = results(table).runs[0]
    assert run.rows == 70 and run.splits["train"].metrics["ndcg@10"].value == approx(np.mean(by_query(table)[:50]))

    stacked = pd.concat([ranked(skill=skill).assign(model=f"m{skill}") for skill in (1, 2)], ignore_index=True)
    assert "--run-column" in refusal(stacked) and "--run-column" in refusal(stacked.drop(columns="doc_id"))
    assert results(stacked, run_column="model").ranking == ["m2", "m1"]


def test_the_page_plots_each_metric_against_k_and_names_the_worst_queries():
    table = ranked()
    report = evalreport.evaluate({"a": table, "b": ranked(model=1)}, output="page.html")
    run = report.results.run("a")
    curve = run.retrieval.by_depth["nDCG"]
    assert curve.y[curve.x.index(10)] == approx(run.metrics["ndcg@10"].value)
    assert run.mistakes[0].score == approx(by_query(table)[int(run.mistakes[0].row)]) == approx(min(by_query(table)))
    assert "Recall against K" in Path("page.html").read_text(encoding="utf-8")


def test_repeated_queries_that_were_classified_or_timed_are_no_ranking():
    table = ranked().drop(columns=["doc_id", "relevance"]).rename(columns={"query_id": "query"})
    assert results(table.assign(label=table["query"] % 2)).task == "binary"
    timed = {"query_id": table["query"], "y_true": 7 * table.index, "y_pred": 7 * table.index + table.score}
    assert results(timed).task == "regression"


def test_a_ranking_that_lacks_a_name_is_asked_for_that_name():
    assert "--query" in refusal(ranked().rename(columns={"query_id": "user"}), metric="ndcg@5")
    assert "--score" in refusal(ranked().rename(columns={"score": "bm25"}))
    assert all("precision@10" in refusal(ranked(), metric=key) for key in ("P@5", "MAP"))
    assert "Did you mean 'ndcg@5'" in refusal(ranked(), metric="nDCG@5")


def test_ranks_and_distances_put_the_lowest_first_under_longer_names():
    table = ranked()
    places = table.groupby("query_id").score.rank(ascending=False)
    for name, cells in {"bm25_rank": places, "cosine_distance": -table.score, "page_rank": table.score}.items():
        assert values(table.assign(**{name: cells}), score=name) == values(table)


def test_a_logged_position_is_not_taken_for_the_models_order():
    table = ranked().rename(columns={"score": "ltr_output"})
    assert "different orders" in refusal(table.assign(position=table.index % 12))
    assert values(table.assign(rank=table.groupby("query_id").ltr_output.rank(ascending=False))) == values(ranked())


def test_one_file_of_judgements_is_divided_between_the_splits_by_query():
    table = ranked().assign(doc_id=lambda rows: rows.index % 12)
    listed = table.drop(columns="relevance")
    runs = [
        write(rows.to_csv(), f"bm25_{split}.csv") for split, rows in (("val", listed[:480]), ("test", listed[480:]))
    ]
    assert values(*runs, labels=table.drop(columns="score"))["ndcg@10"] == approx(np.mean(by_query(table[480:])))
    only_test = write(listed[480:].to_csv(), "dense_test.csv")
    assert [run.rows for run in results(*runs, only_test, labels=table.drop(columns="score")).runs] == [80, 80]


def test_the_report_counts_queries():
    table = ranked().assign(kind=lambda rows: rows.query_id % 2)
    report = evalreport.evaluate({"old": table, "new": table.assign(score=ranked(model=1).score)}, slice="kind")
    assert report.results.read_as.startswith("120 queries; ")
    assert ">Rows<" not in report.to_html() and "compared query by query" in report.to_html()
