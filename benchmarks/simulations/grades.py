"""Graded rows and rankings in whole reports: how often intervals cover, and how often equal runs get a verdict."""

import numpy as np
from scipy.special import expit

import evalreport
from benchmarks.simulations.scoring import SEED, percents, rates

POPULATION = 400_000  # rows or queries whose mean stands for the true value
LENGTH = 20  # documents for each query


def _noisy(random, ease):
    return ease + random.normal(size=len(ease))


# Each turns the questions' ease, which the two runs share, into one run's grades.
GRADES = {
    "Pass or fail, 50% pass": lambda random, ease: (_noisy(random, ease) > 0) * 1,
    "Pass or fail, 95% pass": lambda random, ease: (_noisy(random, ease) > -2.33) * 1,
    "1 to 5 stars, mostly 5": lambda random, ease: np.rint(4.8 + _noisy(random, ease)).clip(1, 5),
    "0 to 1, mostly near 1": lambda random, ease: expit(3 + 1.5 * _noisy(random, ease)),
    "Log-normal seconds:lower": lambda random, ease: np.exp(_noisy(random, ease) / 2**0.5),
}


def _outcome(results, key, true):
    value = results.runs[0].metrics[key]
    verdict = next(each.verdict for each in results.comparisons if each.metric == key)
    return value.low <= true <= value.high, verdict in ("better", "worse")


def graded(true, questions, repeats):
    def trial(random):
        ease, question = random.normal(size=questions).repeat(repeats), np.arange(questions).repeat(repeats)
        graded_runs = ({key: draw(random, ease) for key, draw in zip(true, GRADES.values(), strict=True)} for _ in "ab")
        runs = {name: {"question_id": question, **grades} for name, grades in zip("ab", graded_runs, strict=True)}
        results = evalreport.evaluate(runs, grade=list(GRADES), id="none").results
        return [_outcome(results, key, value) for key, value in true.items()]

    return trial


def graded_table(trials):
    random = np.random.default_rng(SEED)
    ease = random.normal(size=POPULATION)
    true = {option.removesuffix(":lower"): draw(random, ease).mean() for option, draw in GRADES.items()}
    yield "Questions", "Measured, %", *true
    for questions, repeats in ((50, 1), (300, 1), (50, 5)):
        size = f"{questions}, each {repeats} times" if repeats > 1 else questions
        covers, verdicts = rates(graded(true, questions, repeats), trials).T
        yield size, "Interval covers", *percents(covers)
        yield size, "False verdicts", *percents(verdicts)


def _rankings(random, queries, *skills):
    """Queries differ in how many documents are relevant, and in how plainly. Scores are coarse, so some tie."""
    relevance = random.binomial(2, random.beta(1, 9, (queries, 1)), (queries, LENGTH))
    signal = (relevance * random.exponential(size=(queries, 1))).ravel()
    table = {"query_id": np.arange(queries).repeat(LENGTH), "doc_id": np.arange(len(signal)), "rel": relevance.ravel()}
    return [table | {"score": _noisy(random, skill * signal).round(1)} for skill in skills]


def ranking_table(trials):
    (population,) = _rankings(np.random.default_rng(SEED), POPULATION // 4, 1.5)
    true = {key: each.value for key, each in evalreport.evaluate(population).results.runs[0].metrics.items()}
    keys = ("ndcg@10", "map", "mrr", "precision@10")
    yield "Queries", "Measured, %", *(f"`{key}`" for key in keys), "Random scores beat the baseline"
    for queries in (30, 200):

        def trial(random, queries=queries):
            first, second, useless = _rankings(random, queries, 1.5, 1.5, 0)
            results = evalreport.evaluate({"a": first, "b": second}).results
            covers, verdicts = zip(*(_outcome(results, key, true[key]) for key in keys), strict=True)
            return *covers, *verdicts, evalreport.evaluate(useless).results.baseline_comparisons[0].verdict == "better"

        found = percents(rates(trial, trials))
        yield queries, "Interval covers", *found[: len(keys)], ""
        yield queries, "False verdicts", *found[len(keys) :]
