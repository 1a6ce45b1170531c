"""Reports that strain the page."""

import evalreport
from tests.helpers import SAMPLES, binary, from_cells, multiclass

HOSTILE = ["</script>", "$_$", "_v2", "a|b", "=1+1", "猫", "<b>x</b>", "[l](http://h)", "#0072b2", "*\x1b[31m`{{7*7}}"]


def hostile():
    names = dict(enumerate(HOSTILE))
    table = multiclass(300, len(HOSTILE)).rename(columns={f"proba_{at}": f"proba_{name}" for at, name in names.items()})
    table = table.assign(y_true=table["y_true"].map(names), y_pred=table["y_pred"].map(names), **{"<i>": HOSTILE * 30})
    return evalreport.evaluate(dict.fromkeys(HOSTILE[:6], table), slice="<i>", show="<i>", title="<u>t", note="![n](x)")


def long_names():
    runs = {f"{'gradient_boosting_with_all_features_' * 2}seed_{run:03}": binary(model=run) for run in range(3)}
    return evalreport.evaluate(runs, class_names=["an_ordinary_payment_" * 4, "a fraudulent payment " * 4])


CASES = {
    "fraud": lambda: evalreport.evaluate(
        SAMPLES / "fraud", candidate="v3_boosted", require=["f1>reference", "recall>=0.5 per region"], cost_fn=10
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
    "50 runs": lambda: evalreport.evaluate({f"run {run}": binary(2000, 1 + run / 50, model=run) for run in range(50)}),
    "1,000 classes": lambda: evalreport.evaluate(
        {name: multiclass(3000, 1000, 3.5, model=at) for at, name in enumerate("abc")}
    ),
    "long names": long_names,
    "hostile": hostile,
}
