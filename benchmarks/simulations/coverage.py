"""Coverage and width of the intervals, with weights, groups and heavy tails.

Each trial draws a test set and three models: `a`, its equal `b`, and the better `c`. The intervals are held against the
true values, which scikit-learn computes on a very large draw.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri
from sklearn import metrics

from benchmarks.simulations.scoring import SCORERS, SEED, comparison, is_decided, sample_of
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run

POPULATION = 2_000_000


def related_noise(random, patient, shape=()):
    """For three models: correlated 0.8 between them, and 0.7 between the rows of one patient."""

    def draw():
        own = random.normal(size=(len(patient), *shape))
        if patient[-1] + 1 == len(patient):
            return own
        return 0.3**0.5 * own + 0.7**0.5 * random.normal(size=(patient[-1] + 1, *shape))[patient]

    shared = draw()
    return [0.8**0.5 * shared + 0.2**0.5 * draw() for _ in "abc"]


@dataclass(frozen=True)
class Setting:
    size: int
    # Or "weights" (log-normal, sigma 0.75), "groups" (five rows a patient on average), or "10 sites" (of unequal size).
    rows: str = "independent"

    def patients(self, random, count):
        if self.rows == "10 sites":
            return np.repeat(np.arange(10), 1 + random.multinomial(count - 10, random.dirichlet(np.ones(10))))
        return np.repeat(np.arange(count), random.geometric(0.2, count) if self.rows == "groups" else 1)

    def runs(self, random):
        tables, patient = self.draw(random)
        extra = {
            "independent": {},
            "weights": {"weights": random.lognormal(0, 0.75, len(patient))},
            "groups": {"groups": patient},
            "10 sites": {"groups": patient},
        }[self.rows]
        sample = sample_of(self.task, tables[0]["y_true"], *(table["y_pred"] for table in tables), **extra)
        return [Run(sample, Prediction(each["y_pred"], each.get("y_score"), "y_score" in each)) for each in tables]


@dataclass(frozen=True)
class Binary(Setting):
    """`size` is the expected number of positives. A gap of 1 is ROC AUC 0.76; of 3, 0.98."""

    prevalence: float = 0.2
    gap: float = 1.0
    task = "binary"

    def predict(self, truth, noise, gap):
        margin = noise + gap * truth
        odds = gap * (margin - gap / 2) + np.log(self.prevalence / (1 - self.prevalence))
        return {"y_true": truth, "y_pred": (margin > gap / 2 + 0.5).astype(int), "y_score": 1 / (1 + np.exp(-odds))}

    def draw(self, random):
        patient = self.patients(random, round(self.size / self.prevalence))
        shares_truth = np.arange(len(patient)) if self.rows == "10 sites" else patient
        truth = (random.random(shares_truth[-1] + 1) < self.prevalence).astype(int)[shares_truth]
        gaps = self.gap, self.gap, self.gap + 0.4
        return [self.predict(truth, *each) for each in zip(related_noise(random, patient), gaps, strict=True)], patient

    def true_values(self):
        truth = np.arange(POPULATION) % 2
        table = self.predict(truth, ndtri((np.arange(POPULATION) + 0.5) / POPULATION), self.gap)  # an even grid
        weight = np.where(truth, self.prevalence, 1 - self.prevalence)
        of_labels = {
            "precision": metrics.precision_score,
            "recall": metrics.recall_score,
            "f1": metrics.f1_score,
            "mcc": metrics.matthews_corrcoef,
            "accuracy": metrics.accuracy_score,
            "balanced_accuracy": metrics.balanced_accuracy_score,
        }
        of_scores = {
            "roc_auc": metrics.roc_auc_score,
            "average_precision": metrics.average_precision_score,
            "log_loss": metrics.log_loss,
            "brier": metrics.brier_score_loss,
        }
        return {
            key: function(truth, table[column], sample_weight=weight)
            for column, functions in (("y_pred", of_labels), ("y_score", of_scores))
            for key, function in functions.items()
        }


@dataclass(frozen=True)
class BlindSpot(Binary):
    """`b` has the same ROC AUC as `a`, 0.90, by ranking most positives better and 5% of them last."""

    gap: float = 1.8124

    def draw(self, random):
        (a, _, c), patient = super().draw(random)
        truth = a["y_true"]
        margin = (
            np.log(a["y_score"] / (1 - a["y_score"])) - np.log(self.prevalence / (1 - self.prevalence))
        ) / self.gap
        noise = 0.8 * (margin + self.gap / 2 - self.gap * truth) + 0.6 * random.normal(size=len(truth))
        is_missed = truth * (random.random(len(truth)) < 0.05)
        return [a, self.predict(truth, noise - 12 * is_missed, 2.2909), c], patient

    def true_values(self):
        return {"roc_auc": 0.9}


@dataclass(frozen=True)
class Classes(Setting):
    """`size` is the expected number of rows in the rarest class; the k-th commonest has a share that goes as 1/k."""

    count: int = 10
    task = "multiclass"

    def draw(self, random):
        shares = 1 / np.arange(1, self.count + 1)
        patient = self.patients(random, round(self.size * shares.sum() * self.count))
        truth = random.choice(self.count, patient[-1] + 1, p=shares / shares.sum())[patient]
        other = (truth + random.integers(1, self.count, len(truth))) % self.count
        tables = [
            {"y_true": truth, "y_pred": np.where(noise > cut, other, truth)}
            for noise, cut in zip(related_noise(random, patient), (1.0, 1.0, 1.2), strict=True)
        ]
        return tables, patient

    def true_values(self):
        size = POPULATION // round(self.count * np.log(2 * self.count))
        table = replace(self, size=size, rows="independent").draw(np.random.default_rng(0))[0][0]
        truth, predicted = table["y_true"], table["y_pred"]
        return {
            "f1_macro": metrics.f1_score(truth, predicted, average="macro"),
            "precision_macro": metrics.precision_score(truth, predicted, average="macro"),
            "recall_macro": metrics.recall_score(truth, predicted, average="macro"),
        }


@dataclass(frozen=True)
class Regression(Setting):
    """`size` is the number of rows, or of patients."""

    tails: str = "normal"
    task = "regression"

    def draw(self, random):
        patient = self.patients(random, self.size)
        truth = random.normal(0, 3, len(patient))
        scale = {
            "normal": 1,
            "t5": (5 / random.chisquare(5, len(truth))) ** 0.5,
            "t3": (3 / random.chisquare(3, len(truth))) ** 0.5,
            "log-normal": random.lognormal(0, 0.75, len(truth)),
        }[self.tails]
        errors = [
            noise * scale * size for noise, size in zip(related_noise(random, patient), (1, 1, 0.85), strict=True)
        ]
        return [{"y_true": truth, "y_pred": truth + error} for error in errors], patient

    def true_values(self):
        table = replace(self, size=POPULATION, rows="independent").draw(np.random.default_rng(0))[0][0]
        # A draw estimates a heavy-tailed variance badly, so these are exact.
        mse = {"normal": 1, "t5": 5 / 3, "t3": 3, "log-normal": np.exp(2 * 0.75**2)}[self.tails]
        return {
            "mae": metrics.mean_absolute_error(*table.values()),
            "median_ae": metrics.median_absolute_error(*table.values()),
            "rmse": mse**0.5,
            "r2": 1 - mse / 9,
        }


@np.errstate(all="ignore")
def simulate(setting, trials):
    """For each metric: coverage, median width, the share of false verdicts on `b`, and of true ones on `c`."""
    random, truths = np.random.default_rng(SEED), setting.true_values()
    seen = {key: defaultdict(list) for key in truths}
    for _ in range(trials):
        runs = setting.runs(random)
        for key, truth in truths.items():
            a, b, c = (SCORERS[setting.task].estimate(key, [run]) for run in runs)
            for each in (a,) if isinstance(setting, BlindSpot) else (a, b):
                if each.interval:
                    low, high = each.interval
                    seen[key]["coverage"].append(low <= truth <= high)
                    seen[key]["width"].append(high - low)
            seen[key]["false"].append(is_decided(comparison(setting.task, key, b, a)))
            seen[key]["power"].append(is_decided(comparison(setting.task, key, c, a)))
    return {
        key: {name: float((np.median if name == "width" else np.mean)(values)) for name, values in found.items()}
        for key, found in seen.items()
    }


SHOWN = ("f1", "roc_auc", "average_precision", "f1_macro", "mae", "median_ae", "rmse")
ROWS = ("independent", "weights", "groups")
TABLES = {
    **{
        f"Two classes, {rows}, {size} positives": [
            Binary(size, rows, share, gap) for share in (0.005, 0.2) for gap in (1, 3)
        ]
        for rows in ROWS
        for size in (25, 100)
    },
    **{
        f"A blind spot, {size} positives": [BlindSpot(size, prevalence=share) for share in (0.005, 0.2)]
        for size in (25, 100)
    },
    **{f"3, 10 and 100 classes, {rows}": [Classes(25, rows, count) for count in (3, 10, 100)] for rows in ROWS},
    **{
        f"Regression, {rows}, 100 and 1,000 rows": [
            Regression(size, rows, tails) for size in (100, 1000) for tails in ("normal", "t5")
        ]
        for rows in ROWS
    },
    "Two classes, 10 sites, 100 positives": [Binary(100, "10 sites", gap=gap) for gap in (1, 3)],
    "Regression, 10 sites, 1,000 rows": [Regression(1000, "10 sites")],
    "Regression, heavy tails": [
        Regression(size, tails=tails) for size in (100, 1000) for tails in ("t3", "log-normal")
    ],
}


def table(trials):
    def spread(values, scale=100, digits=1):
        return "–".join(dict.fromkeys(f"{scale * end:.{digits}f}" for end in (min(values), max(values))))

    yield "Setting", "Metric", "Coverage, %", "Width", "False verdicts, %", "Power, %"
    for title, settings in TABLES.items():
        found = [simulate(each, trials) for each in settings]
        others = [key for key in found[0] if key not in SHOWN]
        lines = {f"`{key}`": [key] for key in found[0] if key in SHOWN or len(others) == 1}
        if len(others) > 1:
            lines[f"{len(others)} others"] = others
        for label, keys in lines.items():
            coverage, width, false, power = (
                [each[key][name] for each in found for key in keys] for name in ("coverage", "width", "false", "power")
            )
            yield title, label, spread(coverage), spread(width, 1, 2), spread(false), spread(power, digits=0)
            title = ""
