from pathlib import Path

import numpy as np
import pytest

from tests.experiment.reading import holds, models, read, refused
from tests.helpers import binary, write

GATE = {"require": "f1>reference"}


def folder(*names, **others):
    Path("runs").mkdir()
    for name, table in ({name: binary(model=at) for at, name in enumerate(names)} | others).items():
        table.to_csv(f"runs/{name}.csv", index=False)
    return "runs"


def roles(*sources, **options):
    experiment = read(*sources, **options)
    return experiment.reference, experiment.candidate


def test_a_folder_gives_no_roles_to_a_gate():
    assert "--candidate, or the model in use with --reference" in refused(folder("new", "prod"), **GATE)
    assert roles("runs", candidate="new", **GATE) == roles("runs", reference="prod", **GATE) == ("prod", "new")
    assert roles("runs/prod.csv", "runs/new.csv", **GATE) == ("prod", "new")


def test_among_three_a_gate_needs_its_candidate():
    assert "with --candidate." in refused(folder("a", "b", "c"), reference="b", **GATE)
    assert roles("runs", candidate="a", reference="c", **GATE) == ("c", "a")
    assert roles("runs", candidate="a", **GATE) == ("b", "a")


@pytest.mark.parametrize("name", ["a_first.csv", "v2.csv"])
def test_a_skipped_file_may_be_the_candidate(name):
    folder("v1")
    write("Out of memory / killed", f"runs/{name}")
    assert all(word in refused("runs", require="f1>=0.1") for word in (name, "--candidate"))
    assert roles("runs", require="f1>=0.1", candidate="v1")[1] == "v1"
    assert read("runs").skipped == [name]


def test_the_default_reference_is_on_the_rows_that_most_share():
    folder("b", "c", a=binary(seed=5))
    assert roles("runs") == ("b", None)
    assert roles("runs/a.csv", "runs/b.csv", "runs/c.csv", candidate="c", **GATE) == ("a", "c")


def test_the_reference_may_join_the_sources():
    binary(model=7).to_csv("prod.csv", index=False)
    assert roles(folder("new"), reference="prod.csv", **GATE) == ("prod", "new")
    assert holds(models("runs", reference="prod.csv")["prod"], binary(model=7))
    assert list(models("runs", "prod.csv", reference="./prod.csv")) == ["new", "prod"]


@pytest.mark.parametrize(
    ("options", "is_named"), [({}, False), ({"candidate": "b"}, False), ({"reference": "a"}, True), (GATE, True)]
)
def test_only_the_user_names_an_incumbent(options, is_named):
    assert read({"a": binary(), "b": binary(model=1)}, **options).has_incumbent is is_named


def test_a_history_judges_its_newest_run_whatever_its_rows():
    nights = {f"v{night}": binary(seed=night).assign(id=range(600)) for night in (9, 10, 11)}
    assert roles(nights, history=True) == roles(folder(**nights), history=True, **GATE) == ("v10", "v11")
    assert all(holds(model, nights[name]) for name, model in models(nights, history=True).items())


@pytest.mark.parametrize(
    "names",
    ["prod new", "jan_26 feb_26", "31-01-2026 01-02-2026", "m_12.2025 m_01.2026", "12-31 01-01", "31012026 01022026"],
)
def test_a_history_needs_names_that_give_its_order(names):
    old, new = names.split()
    runs = folder(old, new)
    assert "oldest first" in refused(runs, history=True)
    assert roles(f"{runs}/{old}.csv", f"{runs}/{new}.csv", history=True, **GATE) == (old, new)
    assert roles(runs, history=True, candidate=new, **GATE) == (old, new)


@pytest.mark.parametrize("names", ["2025-12-31 2026-01-01", "m_20251231 m_20260101", "v1.9 v1.10", "v10.11 v11.10"])
def test_versions_and_dates_with_the_year_first_give_an_order(names):
    assert roles(folder(*names.split()), history=True, **GATE) == tuple(names.split())


@pytest.mark.parametrize("pattern", ["user{}@example.com", "+44 20 7946 {:04}", "078-05-{:04}"])
def test_personal_ids_name_no_row_unless_shown(pattern):
    table = binary().assign(id=[*map(str, range(599)), pattern.format(1)])
    assert models({"a": table})["a"].row_names.name(599) == "row 600"
    assert models({"a": table}, show="id")["a"].row_names.name(599) == pattern.format(1)


def test_an_id_that_is_personal_by_its_name():
    table = binary().assign(patient_name=[f"P{row}" for row in range(600)])
    assert models({"a": table}, id="patient_name")["a"].row_names.name(0) == "row 1"


def test_the_search_takes_what_describes_the_cases():
    rows = np.arange(600)
    cases = binary().assign(
        id=rows, shop=["a", "b"] * 300, age=rows / 7, w=1.0, order_id=rows, text=[f"a {row}" for row in rows],
        contact=["a@example.com", "b@example.com"] * 300, correct=True, prob_other=0.5,
    )  # fmt: skip
    experiment = read(cases, binary(model=1).assign(id=rows, tier=rows % 3)[::-1], slice="auto", weight="w")
    cohort = experiment.test_sets[0].models[0].cohort
    assert (list(cohort.searchable), cohort.slices, experiment.sliceable) == (["shop", "age", "tier"], {}, ["shop"])
    assert np.array_equal(cohort.searchable["tier"].numbers(), rows % 3)


def test_a_cost_column_is_read_for_the_judged_rows():
    table = binary().assign(amount=np.arange(600) / 4, split=["train", "test"] * 300)
    amounts = models({"a": table}, cost_fn="amount")["a"].cohort.sample.amounts
    assert np.array_equal(amounts["amount"], table.amount[1::2])
    for bad in (-1, None, np.inf):
        assert "is not a usable cost" in refused(table.assign(amount=[*range(599), bad]), cost_fn="amount")
