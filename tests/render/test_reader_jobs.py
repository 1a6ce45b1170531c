"""What readers come to the page to do, done in a real browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix, precision_recall_curve, precision_score, recall_score

import evalreport
from evalreport.common.formatting import number
from tests.helpers import binary, write
from tests.render.hard_cases import made


def counts_of(matrix):
    return [f"{count:,}" for row in matrix for count in row]


def test_pick_the_25th_run_of_50(visit):
    report, text = made("50 runs")
    run, page = report.results.run(report.results.ranking[24]), visit(text)
    curve, matrix = page.locator("#curves [data-run='24'] .line").first, page.locator(".matrices [data-of='24']")
    slices = page.locator("#failures table").first.locator("td[data-of='24']")
    for part in (curve, matrix, slices.first):
        expect(part).to_be_hidden()

    page.locator(".chooser summary").click()
    page.locator(".chooser label", has_text=run.name).click()
    expect(page.locator(".chooser summary")).to_have_text("Runs: 7 of 50")
    expect(curve).to_be_visible()
    strokes = page.locator("#curves figure").first.locator("g:not([hidden]) .line")
    assert len(set(strokes.evaluate_all("lines => lines.map(line => getComputedStyle(line).stroke)"))) == 7
    expect(matrix).to_be_visible()
    expect(matrix.locator("td b")).to_have_text(counts_of(run.confusion.counts))
    expect(slices.first).to_be_visible()
    parts = run.slices["region"].values()
    expect(slices).to_contain_text([number(part.metrics[report.results.primary_metric].value) for part in parts])
    expect(page.locator(".slider td b")).to_have_text(counts_of(run.confusion.counts))


def test_a_legend_hides_a_run_in_its_own_plots_and_only_on_screen(visit):
    page = visit(made("fraud")[1])
    page.locator("#curves").get_by_role("button", name="v3_boosted").click()
    curve = page.locator("#curves g[data-run='0']").first
    expect(curve).to_be_hidden()
    assert page.locator("#verdict g[data-run='0']").first.evaluate("dot => dot.checkVisibility()")
    expect(page.locator("#scorecard tbody tr").first).to_be_visible()
    page.emulate_media(media="print")
    expect(curve).to_be_visible()


def test_sorting_keeps_a_run_on_other_rows_last_and_the_ranks_with_their_runs(visit):
    report, text = made("mixed")
    table = visit(text).locator("#scorecard table").first
    comparable = [run for run in report.results.runs if run.comparable]
    rising = [run.name for run in sorted(comparable, key=lambda run: run.metrics["accuracy"].value)]
    for names in (rising[::-1], rising):
        table.get_by_role("button", name=re.compile("^Accuracy")).click()
        expect(table.locator("tbody .name")).to_have_text([*names, "elsewhere"])
        ranks = [str(report.results.ranking.index(name) + 1) for name in names if name in report.results.ranking]
        expect(table.locator(".rank")).to_have_text(ranks)


def test_headings_stay_while_a_long_table_scrolls(visit):
    box = visit(made("12 runs")[1]).locator("#scorecard .scroll").first
    box.scroll_into_view_if_needed()
    assert box.evaluate("box => (box.scrollTop = 300, box.scrollTop)") > 100
    assert box.locator("thead").bounding_box()["y"] == pytest.approx(box.bounding_box()["y"], abs=2)


def test_find_one_class_of_77(visit):
    report, text = made("77 classes")
    page, label = visit(text), "cash_withdrawal_wrong_amount"
    page.get_by_label("Find a class").fill("wrong amount cash")
    row = page.locator("#classes tbody tr:visible")
    expect(row.locator("th")).to_have_text(label)
    for name, cell in zip(report.results.ranking, row.locator("td.words").all(), strict=True):
        run = report.results.run(name)
        f1, labels = run.classes[label].metrics["f1"], run.confusion.labels
        wrong = np.array(run.confusion.counts[labels.index(label)]) * (np.array(labels) != label)
        expect(cell).to_contain_text(f"{number(f1.value)} {number(f1.low)} to {number(f1.high)}")
        expect(cell).to_contain_text(f"taken for {labels[wrong.argmax()]} ({wrong.max()})")
        expect(cell.get_by_text("tell me about cash withdrawal wrong amount").first).to_be_visible()


def test_shown_text_is_on_screen_in_a_narrow_pane(visit):
    page = visit(made("77 classes")[1], viewport={"width": 625, "height": 600})
    page.locator("summary", has_text="Worst errors").first.click()
    text = page.locator(".beneath p").first
    assert text.text_content().endswith("…")
    assert 0 <= (box := text.bounding_box())["x"] < box["x"] + box["width"] <= 625


def test_the_slider_shows_python_s_numbers_at_every_stop(visit):
    report, text = made("fraud")
    page, cuts = visit(text), report.results.run("v1_logistic").thresholds.cuts
    page.locator(".slider select").select_option(label="v1_logistic")
    shown = page.locator(".slider").evaluate(
        """slider => { const range = slider.querySelector('[type=range]');
            return Array.from({length: Number(range.max) + 1}, (_, stop) => {
                range.value = stop;
                range.dispatchEvent(new Event('input'));
                return [...slider.querySelectorAll('output, dd, td b')].map(each => each.textContent); }); }"""
    )
    assert len(shown) == len(cuts)
    for (threshold, cost, *shares, tn, fp, fn, tp), cut in zip(shown, cuts, strict=True):
        assert (float(threshold), [tn, fp, fn, tp]) == (cut.threshold, counts_of(cut.counts))
        assert cost == number(cut.metrics["cost"], unitless=False)
        wanted = [cut.metrics[key] for key in ("precision", "recall", "f1", "fpr")]
        assert [None if share == "–" else float(share) for share in shares] == pytest.approx(wanted, abs=5.01e-4)


def test_type_a_target(visit):
    table = binary(3000, share=0.1, gap=2)
    page = visit(evalreport.evaluate(table).to_html())
    precisions, recalls, _ = precision_recall_curve(table["y_true"], table["y_score"])

    def flagged():
        return table["y_score"] >= float(page.locator(".slider output").text_content())

    page.get_by_label("precision at least").fill("80%")
    assert recall_score(table["y_true"], flagged()) == recalls[precisions >= 0.8].max()
    page.get_by_label("recall at least").fill("0.9")
    assert precision_score(table["y_true"], flagged()) == precisions[recalls >= 0.9].max()
    expect(page.locator(".slider td b")).to_have_text(counts_of(confusion_matrix(table["y_true"], flagged())))
    page.get_by_label("recall at least").fill("101")
    expect(page.locator(".targets")).to_contain_text("No threshold reaches that recall.")


def test_a_threshold_read_off_a_curve_gives_that_point(visit):
    table = binary(3000)
    figure = visit(evalreport.evaluate(table).to_html()).locator("#curves figure").nth(1)
    readings = figure.evaluate(
        """figure => Array.from({length: 100}, () => {
            figure.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'}));
            return figure.querySelector('.reading').textContent; })"""
    )
    assert len(set(readings)) > 80
    for reading in readings:
        fpr, recall, threshold = map(float, re.search(r"rate (\S+), Recall (\S+), threshold (\S+)", reading).groups())
        flagged = table["y_score"] >= threshold
        assert [fpr, recall] == pytest.approx(flagged.groupby(table["y_true"]).mean().tolist(), abs=5.01e-4)


def test_after_back_the_menu_names_the_run_whose_numbers_show(visit, tmp_path):
    report, text = made("fraud")
    page = visit(text)
    page.locator(".slider select").select_option(label="v2_tree")
    page.goto((tmp_path / write("<p>elsewhere</p>", "other.html")).as_uri())
    page.evaluate("history.back()")
    expect(page.locator(".slider output")).to_be_visible()
    name = page.locator(".slider select").evaluate("menu => menu.selectedOptions[0].textContent")
    expect(page.locator(".slider td b")).to_have_text(counts_of(report.results.run(name).confusion.counts))


def test_a_logo_does_not_fill_the_page(visit):
    write('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10"><circle r="5"/></svg>', "team/logo.svg")
    write(
        '{% extends "evalreport/report.html" %}{% block logo %}{{ source("logo.svg") }}{% endblock %}',
        "team/report.html",
    )
    box = visit(evalreport.evaluate(binary(), templates="team").to_html()).locator(".logo svg").bounding_box()
    assert (box["width"], box["height"]) == (72, 36)
