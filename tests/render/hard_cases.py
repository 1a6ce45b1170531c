"""Reports that strain the page."""

from functools import cache

import numpy as np
import pandas as pd

import evalreport
from tests.helpers import SAMPLES, binary, from_cells, multiclass

HOSTILE = ["</script>", "$_$", "_v2", "a|b", "=1+1", "猫", "<b>x</b>", "[l](http://h)", "#0072b2", "*\x1b[31m`{{7*7}}"]
INTENTS = [
    f"{subject}_{trouble}"
    for subject in (
        "card_payment",
        "cash_withdrawal",
        "bank_transfer",
        "top_up_by_card",
        "direct_debit",
        "refund",
        "app",
    )
    for trouble in (
        *("not_recognised", "not_received", "fee_charged", "wrong_exchange_rate", "wrong_amount", "still_pending"),
        *("declined", "reverted", "limit_reached", "charged_twice", "timing"),
    )
]
INTENTS[-1] = "other"


def hostile():
    names = dict(enumerate(HOSTILE))
    table = multiclass(300, len(HOSTILE)).rename(columns={f"proba_{at}": f"proba_{name}" for at, name in names.items()})
    table = table.assign(y_true=table["y_true"].map(names), y_pred=table["y_pred"].map(names), **{"<i>": HOSTILE * 30})
    return evalreport.evaluate(dict.fromkeys(HOSTILE[:6], table), slice="<i>", show="<i>", title="<u>t", note="![n](x)")


def long_names():
    runs = {f"{'gradient_boosting_with_all_features_' * 2}seed_{run:03}": binary(model=run) for run in range(3)}
    return evalreport.evaluate(runs, class_names=["an_ordinary_payment_" * 4, "a fraudulent payment " * 4])


def sweep(runs, rows=2000):
    """Names of 60 characters that differ only in the middle."""
    region = np.random.default_rng(0).choice(["north", "south", "east", "west_and_the_islands"], rows)
    tables = {}
    for run in range(runs):
        table = binary(rows, 1 + run / 50, model=run).assign(region=region)
        is_blind = (region == "east") & (run % 3 == 0) & (np.arange(rows) % 3 > 0)
        table.loc[is_blind, ["y_pred", "y_score"]] = 0, 0.1
        tables[f"renewals_boosted_all_features_depth{run % 10}_rate0.0{run // 10 + 1}_tuned_for_march"] = table
    return evalreport.evaluate(tables, slice="region")


def intents():
    names, tables = dict(enumerate(INTENTS)), {}
    for model, gap in enumerate((1.9, 2.0, 1.7)):
        table = multiclass(3000, len(INTENTS), gap, model=model)
        table = table.rename(columns={f"proba_{at}": f"proba_{name}" for at, name in names.items()})
        table = table.assign(y_true=table["y_true"].map(names), y_pred=table["y_pred"].map(names))
        asked = (
            "Hello, could you tell me about "
            + table["y_true"].str.replace("_", " ")
            + "? I wrote to you last week." * 12
        )
        tables[("bag_of_words", "transformer", "keywords")[model]] = table.assign(text=asked)
    return evalreport.evaluate(tables, show="text")


def prices():
    random = np.random.default_rng(0)
    truth = np.exp(random.normal(12.6, 0.75, 20_000)).clip(50_000, 5_000_000)
    guesses = {
        "boosted": truth * np.exp(random.normal(0, 0.15, len(truth))),
        "forest": truth**0.8 * 12.5 * np.exp(random.normal(0, 0.2, len(truth))),
        "linear": 0.7 * truth + 110_000 + random.normal(0, 90_000, len(truth)),
    }
    return evalreport.evaluate(
        {name: pd.DataFrame({"y_true": truth, "y_pred": each}) for name, each in guesses.items()}
    )


CASES = {
    "fraud": lambda: evalreport.evaluate(
        SAMPLES / "fraud",
        reference="v1_logistic",
        candidate="v3_boosted",
        require=["f1>reference", "recall>=0.5 per region"],
        cost_fn=10,
    ),
    "digits": lambda: evalreport.evaluate(SAMPLES / "digits"),
    "diabetes": lambda: evalreport.evaluate(SAMPLES / "diabetes", fold="fold", slice="bmi"),
    "one run": lambda: evalreport.evaluate(binary().assign(fold=[1, 2] * 300), fold="fold"),
    "labels only": lambda: evalreport.evaluate({"none": from_cells(0, 5, 0, 995), "four": from_cells(4, 1, 7, 988)}),
    "mixed": lambda: evalreport.evaluate(
        {
            "chances": binary(),
            "margins": binary(model=1).assign(y_score=lambda table: 40 * table["y_score"] - 20),
            "labels": binary(model=2).drop(columns="y_score"),
            "elsewhere": binary(200),
        }
    ),
    "12 runs": lambda: sweep(12),
    "50 runs": lambda: sweep(50),
    "77 classes": intents,
    "prices": prices,
    "1,000 classes": lambda: evalreport.evaluate(
        {name: multiclass(3000, 1000, 3.5, model=at) for at, name in enumerate("abc")}
    ),
    "prompts": lambda: evalreport.evaluate(
        SAMPLES / "prompts",
        grade=["correct", "judge", "seconds:lower"],
        reference="v1_terse",
        slice="topic",
        show=["question", "answer"],
    ),
    "search": lambda: evalreport.evaluate(SAMPLES / "search", labels=SAMPLES / "search/qrels.txt"),
    "tags": lambda: evalreport.evaluate(SAMPLES / "tags"),
    "long names": long_names,
    "hostile": hostile,
}


@cache
def made(case):
    """The report and its page."""
    report = CASES[case]()
    return report, report.to_html()
