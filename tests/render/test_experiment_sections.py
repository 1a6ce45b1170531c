"""What the page shows of test sets, splits, seeds, sweeps, time, costs and capacity."""

import numpy as np
import pandas as pd
import pytest

import evalreport
from benchmarks.simulations.experiments import with_parameters
from evalreport.render.sections import sections_of
from evalreport.render.sections.first_plots import first_plots
from evalreport.render.view import View
from tests.helpers import SAMPLES, binary, from_cells


def two_countries():
    def model(noise, *gaps):
        return pd.concat(
            binary(800, gap, seed=seed, model=noise).assign(where=name)
            for seed, (name, gap) in enumerate(zip(("home", "abroad"), gaps, strict=True))
        )

    return evalreport.evaluate({"old": model(0, 1.5, 1.5), "new": model(1, 2.5, 0.8)}, split="where")


def sweep():
    random = np.random.default_rng(0)
    trials = [{"rate": 10 ** random.uniform(-4, 0), "depth": random.choice([2, 4, 8, None])} for _ in range(30)]
    gaps = [2.4 - 0.3 * (np.log10(trial["rate"]) + 2) ** 2 for trial in trials]
    return evalreport.Report(with_parameters([binary(800, gap, model=at) for at, gap in enumerate(gaps)], trials))


def history():
    nights = {f"night {night}": binary(800, 2 - (night == 7), seed=night) for night in range(8)}
    return evalreport.evaluate(nights, history=True)


def months():
    def model(noise):
        return pd.concat(
            binary(400, 2.4 - noise * month / 8, seed=month, model=noise).assign(
                day=[f"2026-{month:02}-{day}" for day in range(10, 20)] * 40
            )
            for month in range(1, 13)
        )

    return evalreport.evaluate({"steady": model(0), "ageing": model(1)}, slice="day")


def churn():
    return evalreport.evaluate(SAMPLES / "churn", seed="seed")


def money():
    return evalreport.evaluate(
        SAMPLES / "fraud", reference="v1_logistic", cost_fn=50, top="1%", slice=["region", "auto"]
    )


CASES = {
    "test-sets": two_countries,
    "sweep": sweep,
    "verdict": history,
    "time": months,
    "splits": churn,
    "worth": money,
}


def blocks(report, section):
    return next(each.blocks for each in sections_of(View(report.results)) if each.id == section)


def texts(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.mark.parametrize("section", CASES)
def test_it_renders_and_renders_again_when_saved(section):
    report = CASES[section]()
    report.save("report.json", "report.md")
    assert f' id="{section}"' in report.to_html()
    assert evalreport.load("report.json").to_html() == report.to_html()


def test_a_plain_report_has_none_of_them():
    assert not CASES.keys() & {each.id for each in sections_of(View(evalreport.evaluate(binary()).results))}


def test_the_leader_of_each_test_set_is_bold():
    table, verdicts = blocks(two_countries(), "test-sets")
    marks = {row.tag.name: [(cell.strong, cell.verdict) for cell in row.cells[1:]] for row in table.rows}
    assert marks == {"new": [(True, "better"), (False, "worse")], "old": [(False, ""), (True, "")]}
    assert verdicts.items[1] == "abroad: old is best, by more than noise."


def test_splits_and_seeds_stand_side_by_side():
    report = churn()
    by_split, _, by_seed = blocks(report, "splits")
    forest = report.results.run("forest")
    assert [heading.text for heading in by_split.headings] == ["Run", "train", "validation", "test"]
    assert texts(by_split)[1][1:] == [
        f"{part.metrics['average_precision'].value:.3f}" for part in forest.splits.values()
    ]
    assert by_split.rows[1].cells[1].warnings == ["overfit"]
    assert f"{forest.seeds['2'].metrics['average_precision'].value:.3f} (seed 2)" in texts(by_seed)[1][3]


def test_a_sweep_plots_every_run_and_lists_the_contenders():
    report = sweep()
    said, plots, contenders, _ = blocks(report, "sweep")
    rate, depth = plots.charts
    assert said.text == "Beyond noise, rate (p <0.001) mattered. No effect is shown for depth."
    assert (rate.x.is_log, depth.x.categories) == (True, ["2", "4", "8", "None"])
    assert [len(each.x) for each in rate.series] == [30 - len(contenders.rows), len(contenders.rows)]
    assert {row.tag.name for row in contenders.rows} == set(report.results.sweep.contenders)


def test_time_runs_from_left_to_right():
    report = history()
    (chart,) = first_plots(View(report.results))
    assert chart.series[0].y == [run.metrics["average_precision"].value for run in report.results.runs]
    primary, fallen = blocks(months(), "time")[0].charts
    assert (primary.x.categories[0], primary.x.categories[-1], fallen.title) == ("2026-01", "2026-12", "Recall by day")


def test_savings_are_for_a_thousand_rows():
    report = evalreport.evaluate({"old": from_cells(60, 40, 5, 895), "new": from_cells(95, 5, 150, 750)}, cost_fn=20)
    (table,) = blocks(report, "worth")
    assert texts(table) == [["new", "250.0", "+555.0", "+650.0"], ["old", "805.0", "–", "+95.00"]]
    low, high = (float(end) for end in table.rows[0].cells[2].detail.split(" to "))
    assert low < 555 < high
