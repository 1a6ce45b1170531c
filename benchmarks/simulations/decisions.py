"""The intervals of costs, the top of the list and gaps; the rows that would settle a comparison; the slice search."""

import numpy as np
from scipy import optimize
from scipy.special import ndtr

import evalreport
from benchmarks.simulations.experiments import scored, truths
from benchmarks.simulations.scoring import percents, rates

GAP = 2.0  # between the classes' margins


def covers(found, true):
    return np.nan if found.low is None else found.low <= true <= found.high


def top(rows, share, flagged):
    cut = optimize.brentq(lambda at: share * ndtr(GAP - at) + (1 - share) * ndtr(-at) - flagged, -10, 10)
    recall = ndtr(GAP - cut)
    true = {"precision": share * recall / flagged, "recall": recall, "lift": recall / flagged}

    def trial(random):
        found = (
            evalreport.evaluate(scored(random, truths(random, rows, share), GAP), top=flagged).results.runs[0].metrics
        )
        return [covers(found[f"{key}_at_top"], value) for key, value in true.items()]

    return trial


def cost(rows, share):
    true = ndtr(-GAP / 2) * (share * np.exp(4.5) + (1 - share) * 5)

    def trial(random):
        table = scored(random, truths(random, rows, share), GAP) | {"amount": random.lognormal(4, 1, rows)}
        return [covers(evalreport.evaluate(table, cost_fn="amount", cost_fp=5).results.runs[0].metrics["cost"], true)]

    return trial


def gaps(*recalls):
    def trial(random):
        truth, group = truths(random, 200 * len(recalls)), np.arange(200 * len(recalls)) % len(recalls)
        table = {"y_true": truth, "y_pred": truth * (random.random(len(truth)) < np.take(recalls, group)), "g": group}
        found = evalreport.evaluate(table, slice="g").results.runs[0].gaps["g"]["recall"]
        return covers(found.gap, np.ptp(recalls)), covers(found.ratio, min(recalls) / max(recalls))

    return trial


INTERVALS = {
    "Precision, recall and lift in the top 1% of 2,000 rows, 3% positive": top(2000, 0.03, 0.01),
    "The same, in the top 10% of 2,000 rows, 5% positive": top(2000, 0.05, 0.1),
    "The same, in the top 5% of 1,000 rows, 30% positive": top(1000, 0.3, 0.05),
    "Cost, with log-normal amounts; 2,000 rows, 10% positive": cost(2000, 0.1),
    "Gap and ratio of recall; two slices of 200 rows, at 0.9 and 0.7": gaps(0.9, 0.7),
    "The same; two equal slices": gaps(0.8, 0.8),
    "The same; six equal slices": gaps(*[0.8] * 6),
    "The same; six slices from 0.5 to 0.9": gaps(*np.linspace(0.5, 0.9, 6)),
}


def interval_table(trials):
    yield "Setting", "Coverage, %"
    for title, trial in INTERVALS.items():
        yield title, ", ".join(percents(rates(trial, trials)))


def two_classifiers(random, rows):
    truth = truths(random, rows)
    return {"old": scored(random, truth, 1.5), "new": scored(random, truth, 1.58)}


def two_regressions(random, rows):
    truth = random.normal(0, 3, rows)
    sizes = {"old": 1, "new": 0.96}
    return {name: {"y_true": truth, "y_pred": truth + random.normal(0, size, rows)} for name, size in sizes.items()}


def settled(draw, key):
    """The rows that an undecided report asks for are drawn from its own, so that its gap is the true one."""

    def trial(random):
        while True:
            tables = draw(random, 500)
            report = evalreport.evaluate(tables, reference="old", metric=key).results
            if (needed := report.decision.rows_needed) and needed < 20_000:
                break
        rows = random.integers(500, size=needed)
        larger = {name: {column: values[rows] for column, values in table.items()} for name, table in tables.items()}
        found = evalreport.evaluate(larger, reference="old", metric=key).results.comparisons
        return [next(each.verdict for each in found if each.metric == key) != "inconclusive"]

    return trial


def rows_needed_table(trials):
    yield "Metric", "A test set of `rows_needed` rows decides, %"
    for key, draw in {"f1": two_classifiers, "average_precision": two_classifiers, "roc_auc": two_classifiers,
                      "mae": two_regressions, "r2": two_regressions}.items():  # fmt: skip
        yield f"`{key}`", *percents(rates(settled(draw, key), trials))


def searched(is_regression):
    def trial(random):
        rows = 10_000
        table = {f"c{place}": random.choice(list("abcd"), rows) for place in range(6)}
        table |= {f"x{place}": random.normal(size=rows) for place in range(4)} | {
            "shop": random.choice(list("stuvwxyz"), rows)
        }

        def found(is_weak):
            if is_regression:
                truth = random.normal(0, 3, rows)
                output = {"y_true": truth, "y_pred": truth + random.standard_t(4, rows) * np.where(is_weak, 2, 1)}
            else:
                output = scored(random, truths(random, rows), np.where(is_weak, 0.5, 2.5))
            return [each.where for each in evalreport.evaluate(table | output, slice="auto").results.found_slices]

        planted = found((table["c2"] == "a") & (table["shop"] == "t"))
        return bool(found(False)), planted[:1] == [{"c2": "a", "shop": "t"}]

    return trial


def search_table(trials):
    yield "10,000 rows of 11 columns", "A slice is reported by chance, %", "A pair with 3% of the rows comes first, %"
    yield "Two classes; ROC AUC 0.64 in the pair, against 0.96", *percents(rates(searched(False), trials))
    yield "Regression; errors twice as large in the pair", *percents(rates(searched(True), trials))
