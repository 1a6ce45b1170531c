"""How often overfitting, drift and parameters that matter are reported: by chance, and where they are planted."""

from dataclasses import replace

import numpy as np
from msgspec import structs

import evalreport
from benchmarks.simulations.scoring import percents, rates
from evalreport.analysis.analyse import analyse
from evalreport.experiment.build import build_experiment
from evalreport.experiment.gather import Gatherer
from evalreport.options import Options


def scored(random, truth, gap):
    """A gap of 1.5 is ROC AUC 0.86, and of 2, 0.92."""
    return {"y_true": truth, "y_score": 1 / (1 + np.exp(-(gap * (truth - 0.5) + random.normal(size=len(truth)))))}


def truths(random, rows, share=0.3):
    return (random.random(rows) < share) * 1


def has(code, *sources, **options):
    return any(each.code == code for each in evalreport.evaluate(*sources, **options).results.findings)


def overfit(random, is_planted):
    split = np.repeat(["train", "test"], [1000, 300])
    gap = np.where(split == "train", 1.5 + is_planted, 1.5)
    return has("overfit", scored(random, truths(random, len(split)), gap) | {"split": split})


def drift_by_month(rows, share):
    def trial(random, is_planted):
        day = random.integers(365, size=rows)
        table = scored(random, truths(random, rows, share), 2 - is_planted * day / 365)
        return has("drift", table | {"day": (np.datetime64("2026-01-01") + day).astype(str)}, slice="day")

    return trial


def drift_in_history(is_rolling, scatter):
    def trial(random, is_planted):
        same, gaps = truths(random, 1000), random.normal([2] * 9 + [2 - 0.6 * is_planted], scatter)
        return has(
            "drift", [scored(random, truths(random, 1000) if is_rolling else same, gap) for gap in gaps], history=True
        )

    return trial


def with_parameters(tables, parameters):
    """The report that MLflow runs with these predictions and parameters would get, without the cost of a store."""
    options = Options()
    experiment = build_experiment(Gatherer(options).runs(tables), None, None, [], options)
    (test_set,) = experiment.test_sets
    models = [
        replace(model, source=structs.replace(model.source, parameters={name: str(each[name]) for name in each}))
        for model, each in zip(test_set.models, parameters, strict=True)
    ]
    return analyse(replace(experiment, test_sets=[replace(test_set, models=models)]), [], options)


def sweep(random, is_planted):
    """Without an effect, any parameter that is said to matter counts."""
    trials = [
        {
            "rate": random.uniform(),
            "depth": random.choice([2, 4, 8]),
            "loss": random.choice(["a", "b"]),
            "l2": random.uniform(),
        }
        for _ in range(30)
    ]
    truth = truths(random, 1000)
    gaps = [random.normal(1.5 + 0.5 * is_planted * trial["rate"], 0.1) for trial in trials]
    tables = [{"y_true": truth, "y_pred": scored(random, truth, gap)["y_score"] > 0.5} for gap in gaps]
    mattered = [each.name for each in with_parameters(tables, trials).sweep.parameters if each.mattered]
    return "rate" in mattered if is_planted else bool(mattered)


SETTINGS = {
    "`overfit`; 1,000 training and 300 test rows; ROC AUC 0.96 against 0.86": overfit,
    "`drift` by month; 3,000 rows; ROC AUC falls from 0.92 to 0.76": drift_by_month(3000, 0.3),
    "`drift` by month; 6,000 rows, 3% positive; the same fall": drift_by_month(6000, 0.03),
    "`drift` in ten runs on one test set; the newest falls from 0.92 to 0.84": drift_in_history(False, 0),
    "`drift` in ten runs on rolling windows, with noisy training; the same fall": drift_in_history(True, 0.1),
    "A parameter mattered; 30 trials of 4 parameters; one moves ROC AUC from 0.86 to 0.92": sweep,
}


def table(trials):
    yield "Setting, and the planted effect", "By chance, %", "Where planted, %"
    for title, trial in SETTINGS.items():
        yield title, *percents(rates(lambda random, trial=trial: (trial(random, False), trial(random, True)), trials))
