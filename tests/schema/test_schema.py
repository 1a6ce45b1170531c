"""A schema is plain data that holds for every part of its table, and owes nothing to chance or to a model's merit."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalreport import EvalReportError
from evalreport.experiment.reading import read_tables, run_tables_in
from evalreport.options import parse_options
from evalreport.results.source import Source
from evalreport.sources.memory import read_memory
from evalreport.sources.table import LoadedTable
from evalreport.tasks import read_rows

ROWS = 1500


def two_classes(random, skill):
    truth = (np.random.default_rng(0).random(ROWS) < 0.3) * 1
    margin = skill * 3 * (truth - 0.5) + random.normal(size=ROWS)
    return truth, margin, 1 / (1 + np.exp(-margin))


def binary(layout):
    def make(random, skill):
        truth, margin, chance = two_classes(random, skill)
        return pd.DataFrame(layout(truth, (margin >= 0) * 1, chance, margin))

    return make


def whole_numbers(draw, near):
    def make(random, skill):
        truth = draw(np.random.default_rng(0))
        wrong = truth + random.choice([-1, 1], ROWS) if near else random.permutation(truth)
        predicted = np.where(random.random(ROWS) < 0.9 * skill, truth, wrong).clip(truth.min(), truth.max())
        return pd.DataFrame({"y_true": truth, "y_pred": predicted})

    return make


def many_classes(layout):
    def make(random, skill):
        truth = np.random.default_rng(0).integers(4, size=ROWS)
        logits = 3 * skill * np.eye(4)[truth] + random.normal(size=(ROWS, 4))
        return pd.DataFrame(layout(truth, logits, np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)))

    return make


WORDS = np.array(["well", "ill"])
# Each kind of table, with its task and the form and scale of its scores.
KINDS = {
    "labels": (binary(lambda y, label, p, m: {"y_true": y, "y_pred": label}), "binary"),
    "probability": (
        binary(lambda y, label, p, m: {"y_true": WORDS[y], "y_pred": WORDS[label], "score": 1 - p}),
        "binary single probability",
    ),
    "as the prediction": (binary(lambda y, label, p, m: {"target": y, "prediction": p}), "binary single probability"),
    "margin": (binary(lambda y, label, p, m: {"y_true": y, "decision_function": m}), "binary single raw"),
    "logit": (binary(lambda y, label, p, m: {"y_true": y, "logit": m}), "binary single logit"),
    "confidence": (
        binary(lambda y, label, p, m: {"y_true": y, "y_pred": label, "confidence_score": np.maximum(p, 1 - p)}),
        "binary confidence probability",
    ),
    "percent": (
        binary(lambda y, label, p, m: {"y_true": y, "y_pred": label, "confidence": 100 * np.maximum(p, 1 - p)}),
        "binary confidence percent",
    ),
    "abstentions": (
        binary(lambda y, label, p, m: {"y_true": y, "y_pred": np.where(abs(m) < 0.2, -1, label), "y_score": p}),
        "binary single probability",
    ),
    "caret": (
        binary(lambda y, label, p, m: {"obs": WORDS[y], "well": 1 - p, "ill": p, "cp": 0.005}),
        "binary per_class probability",
    ),
    "columns": (
        many_classes(lambda y, z, p: {"y_true": y, **{f"proba_{at}": p[:, at] for at in range(4)}}),
        "multiclass per_class probability",
    ),
    "logits": (
        many_classes(lambda y, z, p: {"label": np.where(np.arange(ROWS) % 9, y, -100), "logits": list(z)}),
        "multiclass per_class logit",
    ),
    "one-hot": (
        many_classes(lambda y, z, p: {"y_true": list(np.eye(4)[y]), "y_pred": list(100 * p)}),
        "multiclass per_class percent",
    ),
    "ratings": (whole_numbers(lambda random: random.integers(1, 11, ROWS), near=True), "multiclass"),
    "100 classes": (whole_numbers(lambda random: random.integers(100, size=ROWS), near=False), "multiclass"),
    "sparse codes": (
        whole_numbers(lambda random: random.choice(random.integers(1000, 9999, 40), ROWS), near=False),
        "multiclass",
    ),
    "balanced": (whole_numbers(lambda _: np.arange(ROWS) % 80, near=False), "multiclass"),
    "ages": (whole_numbers(lambda random: random.integers(18, 80, ROWS), near=True), "regression"),
    "counts": (whole_numbers(lambda random: random.geometric(0.08, ROWS) - 1, near=True), "regression"),
}


def schema_of(frame, **options):
    options = parse_options(options)
    runs = run_tables_in(LoadedTable(read_memory("a", frame), "a", Source("a")), None, options)
    return read_tables(runs, 0, [None], None, options).schemas[0]


@pytest.mark.parametrize("kind", KINDS)
def test_row_order_an_unused_column_and_a_worse_model_change_nothing(kind):
    make, expected = KINDS[kind]
    random = np.random.default_rng(1)
    table = make(random, 1.0)
    schema = schema_of(table)
    assert [schema.task, *([schema.scores.form, schema.scores.scale] if schema.scores else [])] == expected.split()
    unused = {"share": random.random(ROWS), "tiny": 0.001, "note": random.choice(["a", "b"], ROWS), "prob_rain": 0.3}
    variants = [
        table.sample(frac=1, random_state=2),
        *(table.iloc[np.argsort(table[name].map(str), kind="stable")] for name in table),
        *(table.assign(**{name: values}) for name, values in unused.items()),
        *(make(random, skill) for skill in (0.5, 0.1, 0)),
    ]
    assert [schema_of(each.reset_index(drop=True)) for each in variants] == [schema] * len(variants)


@pytest.mark.parametrize("kind", KINDS)
def test_any_part_is_read_like_the_whole(kind):
    table = KINDS[kind][0](np.random.default_rng(1), 1.0)
    schema = pickle.loads(pickle.dumps(schema_of(table)))
    _, truth, prediction = read_rows(schema, read_memory("a", table))
    parts = [read_rows(schema, read_memory("a", table[start:end])) for start, end in ((0, 1), (1, 3), (3, ROWS))]
    assert np.array_equal(np.concatenate([sample.truth for _, sample, _ in parts]), truth.truth)
    for name, whole in vars(prediction).items():
        pieces = [getattr(part, name) for _, _, part in parts]
        assert np.allclose(np.concatenate(pieces, axis=-1), whole) if np.ndim(whole) else pieces == [whole] * 3


@pytest.mark.parametrize(
    ("kind", "column", "cell", "says"),
    [
        ("labels", "y_true", 2, "none of the classes"),
        ("labels", "y_pred", 2, "none of the classes"),
        ("probability", "score", 1.5, "not a probability"),
        ("probability", "score", np.nan, "not a usable prediction"),
        ("percent", "confidence", 101, "not a percentage"),
        ("columns", "proba_0", 1.0, "do not sum to 1"),
    ],
)
def test_a_part_that_does_not_fit_is_refused_at_its_row(kind, column, cell, says):
    table = KINDS[kind][0](np.random.default_rng(1), 1.0)
    schema = schema_of(table)
    table.loc[6, column] = cell
    with pytest.raises(EvalReportError, match=f"row 7: .*'{column}' .*{says}"):
        read_rows(schema, read_memory("a", table))


def test_a_positive_class_chosen_on_a_sample_is_checked_against_all_rows():
    table = pd.DataFrame({"y_true": ["ill"] * 3 + ["well"] * 7, "y_pred": "well"})
    classes = schema_of(table).classes
    assert [classes.holds_for(rows) for rows in ([60, 40], [49, 51], [80, 20])] == [True, False, False]
    assert schema_of(table, positive="ill").classes.holds_for([1, 99])


def test_a_model_s_features_take_no_role():
    table = pd.DataFrame({"target": [0, 1], "score": [0.9, 0.1], "prediction": [1, 0], "label": [0, 1]})
    loaded = LoadedTable(replace(read_memory("a", table), outputs=("label",)), "a", Source("a"))
    (run,) = run_tables_in(loaded, None, parse_options({}))
    assert (run.schema.truth, run.schema.outputs) == ("target", ["label"])
