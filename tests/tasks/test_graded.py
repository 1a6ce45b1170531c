"""Graded rows from a table: their means, pairing, a grader's errors, and all that other tasks have."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import evalreport
from evalreport.experiment.reading import read_tables, run_tables_in
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.sources.memory import read_memory
from evalreport.sources.table import LoadedTable
from evalreport.tasks import read_rows
from tests.helpers import codes, refusal, results, values, write


def graded(rows=400, gain=0.0, model=0):
    """Tables of one length hold the same questions, some harder than others."""
    ease, noise = np.random.default_rng(0).normal(size=rows), np.random.default_rng([model, 1])
    quality = 1 / (1 + np.exp(-(ease + gain + noise.normal(0, 0.5, rows))))
    columns = {"quality": quality, "passed": (quality > 0.5) * 1, "seconds": noise.gamma(2, 1 + gain, rows)}
    return pd.DataFrame({"id": [f"q{row}" for row in range(rows)], "topic": np.resize(list("abcd"), rows), **columns})


def pair(gain=0.5, rows=400):
    return {"old": graded(rows), "new": graded(rows, gain, model=1)}


def test_runs_are_paired_by_id_and_tested_like_a_paired_t_test():
    runs = pair(0.04)
    found = results(runs | {"new": runs["new"][::-1]}, grade=["quality", "seconds:lower"])
    oracle, comparison = stats.ttest_rel(runs["new"].quality, runs["old"].quality), found.comparisons[0]
    assert (found.task, found.primary_metric, found.baselines) == ("graded", "quality", [])
    assert found.definitions["seconds"].direction == "lower"
    assert (comparison.low, comparison.high) == approx(tuple(oracle.confidence_interval()), abs=1e-4)
    assert comparison.p_value == approx(oracle.pvalue, rel=0.05)


@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(0.01, 100)), min_size=1, max_size=30))
def test_a_grade_is_a_weighted_mean(rows):
    grades, weights = np.array(rows).T
    assert values({"g": grades, "w": weights}, grade="g", weight="w")["g"] == approx(
        np.average(grades, weights=weights), rel=1e-9, abs=1e-9
    )


@pytest.mark.parametrize("passes", [0, 3, 40])
def test_a_pass_rate_has_a_proportions_interval(passes):
    table = {"ok": [1] * passes + [0] * (40 - passes)}
    as_accuracy = results({"y_true": [1, 0] * 20, "y_pred": np.where(table["ok"], [1, 0] * 20, [0, 1] * 20)})
    mine, theirs = results(table, grade="ok").runs[0].metrics["ok"], as_accuracy.runs[0].metrics["accuracy"]
    assert (mine.value, mine.low, mine.high) == approx((theirs.value, theirs.low, theirs.high))


@pytest.mark.parametrize(
    "cells", ["PASS fail pass Fail", "True False true false", "yes no yes no", "C I P P", "1 N 0.5 P", "50% 1 0 0.5"]
)
def test_verdicts_are_grades(cells):
    assert values(write(" / ".join(["ok", *cells.split()])), grade="ok")["ok"] == 0.5


def test_school_letters_and_lists_are_refused():
    assert "none of the letters" in refusal(write("ok / P / F / P"), grade="ok", drop_missing=True)
    assert "is not a grade" in refusal({"ok": ["good", "bad"]}, grade="ok", drop_missing=True)
    assert "Name one field" in refusal(pd.DataFrame({"s": [{"a": 1, "b": 0}] * 3}), grade="s")
    assert values(pd.DataFrame({"s": [{"a": 1, "b": 0}] * 3}), grade="s.a") == {"s.a": 1}


def test_small_costs_keep_their_digits():
    runs = {name: table.assign(cost=table.seconds / 1e5) for name, table in pair().items()}
    found = results(runs, grade="cost:lower")
    assert found.comparisons[0].verdict == "worse" and not found.definitions["cost"].unitless


def test_options_of_other_tasks_are_refused():
    assert "--grade" in refusal(graded())
    assert "--grade" in refusal(graded(), task="graded")
    assert "--grade does not apply" in refusal(
        {"y_true": [0, 1], "y_pred": [0, 1], "g": [1, 1]}, grade="g", task="binary"
    )
    assert "--pred does not apply" in refusal(graded(), grade="quality", pred="passed")
    assert "--threshold does not apply" in refusal(graded(), grade="quality", threshold=0.5)
    assert "Did you mean 'quality'" in refusal(graded(), grade="qualty")


def test_wins_ties_and_losses():
    runs = pair()
    gains = runs["new"].passed - runs["old"].passed
    found = results(runs, grade="passed", reference="old")
    wins, ties, losses = ((gains == sign).sum() for sign in (1, 0, -1))
    assert f"wins on {wins} rows, ties on {ties} and loses on {losses}." in " ".join(found.conclusion.sentences)
    assert found.decision.action == "ship"


def test_the_rows_that_changed_most_come_with_both_answers():
    runs = {name: table.assign(answer=name + " on " + table.id) for name, table in pair().items()}
    report = evalreport.evaluate(runs | {"new": runs["new"][::-1]}, grade=["quality", "seconds:lower"], show="answer")
    new, fell = report.results.run("new"), runs["new"].id[(runs["new"].quality - runs["old"].quality).idxmin()]
    first = new.grades.falls[0]
    assert (first.shown, first.reference_shown) == ({"answer": f"new on {fell}"}, {"answer": f"old on {fell}"})
    assert new.mistakes[0].row == runs["new"].id[runs["new"].quality.idxmin()]
    assert sum(new.grades.spreads["seconds"].y) == approx(1)
    report.save("page.html")
    text = Path("page.html").read_text(encoding="utf-8")
    assert all(words in text for words in (f"old on {fell}", "quality against mean seconds", "Distribution of quality"))
    report.save("saved.json")
    assert evalreport.load("saved.json").results.runs == report.results.runs


class TestWithoutIds:
    def runs(self, **columns):
        return {name: table.drop(columns=["id", "topic"]).assign(**columns) for name, table in pair().items()}

    def test_row_order_pairs_them(self):
        assert results(self.runs(), grade="quality").comparisons[0].verdict == "better"

    def test_the_question_pairs_them(self):
        runs = self.runs(question=[f"What is {row}?" for row in range(400)])
        shuffled = runs | {"new": runs["new"].sample(frac=1, random_state=0).reset_index(drop=True)}
        assert results(shuffled, grade="quality").comparisons[0].low == approx(
            results(runs, grade="quality").comparisons[0].low
        )

    @pytest.mark.parametrize("ids", [{}, {"id": range(400)}])
    def test_other_questions_are_other_rows(self, ids):
        runs = {
            name: t.assign(question=[f"{name} {row}" for row in range(400)]) for name, t in self.runs(**ids).items()
        }
        assert "different_rows" in codes(runs, grade="quality")

    def test_answers_that_mostly_agree_are_no_ids(self):
        runs = self.runs(answer=[f"It is {row}" for row in range(400)])
        runs["new"].loc[::5, "answer"] += "!"
        assert results(runs, grade="quality").comparisons[0].verdict == "better"

    def test_sorted_rows_are_refused(self):
        runs = {name: table.sort_values("quality", ignore_index=True) for name, table in self.runs().items()}
        assert "sorted by 'quality'" in refusal(runs, grade="quality")
        assert results(runs, grade="quality", id="none").comparisons[0].verdict == "better"

    def test_a_column_in_another_order_is_refused(self):
        runs = self.runs(topic=np.resize(list("abcd"), 400))
        assert "another order" in refusal(runs | {"new": runs["new"][::-1].reset_index(drop=True)}, grade="quality")


class TestWhenTheGraderFails:
    def failing(self, runs, name, rows):
        table = runs[name].astype({"passed": object})
        table.loc[rows, "passed"] = "error: timeout"
        return runs | {name: table}

    def flattered(self, name="new", grade=0):
        """The runs are equal, but the grader fails on most rows where the candidate is the worse."""
        runs = pair(0, rows=1000)
        worse = np.flatnonzero(runs["new"].passed < runs["old"].passed)
        return self.failing(runs, name, worse[5:])

    def test_it_stops_the_run(self):
        message = refusal(self.flattered(), grade="passed")
        assert "is not a usable grade" in message and "--drop-missing" in message

    @pytest.mark.parametrize("name", ["old", "new"])
    @pytest.mark.parametrize("rule", ["passed>reference", "passed>=reference+0.02", "passed>=0.52"])
    def test_no_gate_passes_by_it(self, name, rule):
        found = results(self.flattered(name), grade="passed", drop_missing=True, require=rule)
        assert found.comparisons[0].verdict == "better" and found.run("new").metrics["passed"].value > 0.52
        assert not found.passed and "lack a grade" in found.rules[0].message
        assert [each.run for each in found.findings if each.code == "ungraded_rows"] == [name]

    def test_nothing_ships_by_it(self):
        assert (
            results(self.flattered(), grade="passed", drop_missing=True, reference="old").decision.action == "undecided"
        )

    def test_a_lead_that_no_grade_could_undo_passes(self):
        runs = self.failing(pair(1.0), "new", [3, 4])
        found = results(runs, grade="passed", drop_missing=True, require=["passed>reference", "passed.low>=0.6"])
        assert found.passed and found.decision.action == "ship" and found.runs[0].rows == 398
        assert not results(runs, grade="passed", drop_missing=True, require="passed>=0.1 per topic").passed

    def test_a_heavy_row_counts_by_its_weight(self):
        table = {"ok": [1, 1, 1, None], "w": [1, 1, 1, 7]}
        assert results(table, grade="ok", drop_missing=True, require="ok>=0.75").passed
        assert not results(table, grade="ok", drop_missing=True, weight="w", require="ok>=0.31").passed

    def test_an_upper_limit_takes_the_highest_seen(self):
        table = {"seconds": [1, 1, 9, 1, None]}
        assert not results(table, grade="seconds:lower", drop_missing=True, require="seconds<=4").passed
        assert results(table, grade="seconds:lower", drop_missing=True, require="seconds<=4.3").passed


def test_slices_named_and_found():
    table = graded(2000)
    table.loc[table.topic == "c", "quality"] *= 0.5
    found = results(table, grade="quality", slice="topic", require="quality>=0.4 per topic")
    assert found.runs[0].slices["topic"]["c"].weak and not found.passed
    searched = results(table.drop(columns="passed"), grade="quality", slice="auto")
    assert searched.found_slices[0].where == {"topic": "c"}


def test_copies_in_a_group_add_no_certainty():
    once = graded(100).rename(columns={"id": "conversation_id"})
    widths = [
        (value := results(table, grade="passed").runs[0].metrics["passed"]).high - value.low
        for table in (once, pd.concat([once] * 9, ignore_index=True))
    ]
    assert widths[1] == approx(widths[0], rel=0.1)


def test_seeds_splits_and_stacked_models():
    repeats = [graded(model=seed) for seed in range(3)]
    run = results({"a": repeats}, grade="quality").runs[0]
    assert len(run.seeds) == 3 and run.metrics["quality"].value == approx(pd.concat(repeats).quality.mean())

    table = graded().assign(split=np.repeat(["train", "test"], 200))
    run = results(table, grade="quality").runs[0]
    assert run.rows == 200 and run.splits["train"].metrics["quality"].value == approx(table.quality[:200].mean())

    stacked = pd.concat([table.assign(model=name) for name, table in pair().items()], ignore_index=True)
    assert "--run-column model" in refusal(stacked, grade="quality")
    assert results(stacked, grade="quality", run_column="model").ranking == ["new", "old"]


def test_a_folders_other_tables_are_skipped():
    write("note,text / 1,a", "runs/notes.csv")
    for name, table in pair().items():
        table.to_csv(f"runs/{name}.csv", index=False)
    assert results("runs", grade="quality").ranking == ["new", "old"]


def test_any_part_of_a_table_is_read_like_the_whole():
    table, options = read_memory("a", {"ok": ["pass", "0.25", "fail"]}), Options(grade=("ok",))
    (schema,) = read_tables(
        run_tables_in(LoadedTable(table, "a", Source("a")), None, options), 0, [None], None, options
    ).schemas
    assert read_rows(schema, read_memory("a", {"ok": ["0.25", "fail"]}))[2].values.tolist() == [[0.25, 0]]


def test_answers_to_one_question_are_one_group():
    once = graded(100).drop(columns="id").assign(question=[f"What is {row}?" for row in range(100)])
    alone, repeated = (
        results(table, grade="quality").runs[0].metrics["quality"]
        for table in (once, pd.concat([once] * 4, ignore_index=True))
    )
    assert (repeated.low, repeated.high) == approx((alone.low, alone.high), abs=1e-3)


def test_p_is_partial_only_beside_inspects_other_letters():
    assert "partial, pass or positive" in refusal({"verdict": ["P", "N"] * 20}, grade="verdict")
    assert values({"verdict": ["P", "C"] * 20}, grade="verdict") == {"verdict": 0.75}


def test_right_and_wrong_are_grades():
    assert values({"verdict": ["right", "Wrong", "correct", "wrong"] * 10}, grade="verdict") == {"verdict": 0.5}
