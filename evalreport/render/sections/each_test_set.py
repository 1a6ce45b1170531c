"""Models by test sets, with the verdict on each."""

from dataclasses import replace

from evalreport.common.formatting import counted
from evalreport.render.blocks import Block, Bullets, Heading, Section, Table, words
from evalreport.render.view import View
from evalreport.results.values import find

GUIDE = "Each test set is judged separately, and nothing is pooled. The sections after this one are of the first."


def section(view: View) -> Section:
    test_sets, key = view.results.test_sets, view.primary
    rows = [
        view.row(
            run,
            *(
                replace(
                    view.cell(key, run.splits[each.name].metrics, find(each.comparisons, run.name, key)),
                    strong=len(each.ranking) > 1 and each.ranking[0] == run.name,
                )
                for each in test_sets
            ),
        )
        for run in view.runs
    ]
    headings = [*words("Run"), *(Heading(each.name, counted(each.rows, "row")) for each in test_sets)]
    blocks: list[Block] = [
        Table(f"{view.definitions[key].title} by test set", headings, rows, sortable=len(rows) > 1),
        Bullets([f"{each.name}: {each.headline}." for each in test_sets]),
    ]
    return Section("test-sets", "Test sets", GUIDE, blocks if test_sets else [])
