"""Train the sample models and write their predictions: python sample_runs/make.py"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import evalreport

HERE = Path(__file__).parent


def write(table, folder, name):
    (HERE / folder).mkdir(exist_ok=True)
    table.to_csv(HERE / folder / f"{name}.csv", index=False, float_format="%.5g", lineterminator="\n")


def payments(rows):
    """Invented card payments. Fraud follows two patterns, and in the west mostly a third that no feature shows."""
    random = np.random.default_rng(7)
    region = random.choice(["north", "south", "east", "west"], rows, p=[0.35, 0.3, 0.2, 0.15])
    is_fraud = random.random(rows) < 0.011
    features = random.normal(size=(rows, 8))
    is_hidden = random.random(rows) < np.where(region == "west", 0.6, 0.04)
    is_large = random.random(rows) < 0.55
    features[is_fraud & ~is_hidden & is_large, :3] += [2.6, 2.0, 1.6]
    odd = is_fraud & ~is_hidden & ~is_large
    features[odd, 3:6] += random.choice([-1, 1], (odd.sum(), 1)) * np.array([2.3, -2.3, 1.6])
    features[odd, 0] += 0.8
    return features, np.where(is_fraud, "fraud", "legit"), region


def fraud():
    train, test = slice(60_000), slice(60_000, None)
    features, truth, region = payments(78_000)
    models = {
        "v1_logistic": LogisticRegression(),
        "v2_tree": DecisionTreeClassifier(max_depth=7, min_samples_leaf=5, random_state=0),
        # Weighting the rare class finds more fraud and raises more false alarms, which costs accuracy.
        "v3_boosted": HistGradientBoostingClassifier(
            learning_rate=0.05, max_depth=4, class_weight={0: 8, 1: 1}, random_state=0
        ),
    }
    for name, model in models.items():
        model.fit(features[train], truth[train])
        table = evalreport.predictions(
            truth[test],
            model.predict(features[test]),
            model.predict_proba(features[test])[:, 0],
            id=np.arange(1, 18_001),
            region=region[test],
        )
        write(table, "fraud", name)


def digits():
    pixels, truth = load_digits(return_X_y=True)
    train_pixels, test_pixels, train_truth, test_truth = train_test_split(pixels, truth, test_size=0.5, random_state=0)
    models = {
        "bayes": GaussianNB(),
        "forest": RandomForestClassifier(200, random_state=0),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    }
    for name, model in models.items():
        model.fit(train_pixels, train_truth)
        scores = model.predict_proba(test_pixels)
        write(
            evalreport.predictions(test_truth, model.predict(test_pixels), scores, classes=model.classes_),
            "digits",
            name,
        )


def diabetes():
    features, truth = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    folds = KFold(5, shuffle=True, random_state=0)
    fold = pd.Series(0, truth.index)
    for number, (_, rows) in enumerate(folds.split(features), 1):
        fold[rows] = number
    models = {
        "forest": RandomForestRegressor(200, min_samples_leaf=5, random_state=0),
        "neighbours": make_pipeline(StandardScaler(), KNeighborsRegressor(3)),
        "ridge": make_pipeline(StandardScaler(), Ridge()),
    }
    for name, model in models.items():
        predicted = cross_val_predict(model, features, truth, cv=folds)
        write(
            evalreport.predictions(truth, predicted, fold=fold, age=features["age"], bmi=features["bmi"]),
            "diabetes",
            name,
        )


def churn():
    """Invented subscribers. The forest learns its training rows by heart, and the small network depends on its seed."""
    random = np.random.default_rng(3)
    features = random.normal(size=(2400, 8))
    risk = features[:, 0] - features[:, 1] + 1.2 * features[:, 2] * features[:, 3] - 1.4
    truth = (risk + random.logistic(size=len(risk)) > 0).astype(int)
    split = np.repeat(["train", "val", "test"], [1000, 400, 1000])
    models = {
        "forest": lambda seed: RandomForestClassifier(50, random_state=seed),
        "network": lambda seed: MLPClassifier(6, alpha=1, solver="lbfgs", max_iter=2000, random_state=seed),
    }
    for (name, model), seed in product(models.items(), range(3)):
        scores = model(seed).fit(features[split == "train"], truth[split == "train"]).predict_proba(features)[:, 1]
        write(evalreport.predictions(truth, y_score=scores.round(3), split=split), "churn", f"{name}_seed{seed}")


if __name__ == "__main__":
    fraud()
    digits()
    diabetes()
    churn()
