"""skore's comparison report, with its standard plots. It needs an estimator, so one hands back stored predictions.

with_skore.py TASK FOLDER FILE...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import skore
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

task, folder, paths = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]


class StoredRegressor(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.is_fitted_ = True
        return self

    def predict(self, X):
        return np.asarray(X)[:, 0]


class StoredClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.sort(y.unique())
        return self

    def predict(self, X):
        return np.asarray(X)[:, 0].astype(int)

    def predict_proba(self, X):
        return np.asarray(X)[:, 1:]


def report_on(path):
    stored = pd.read_parquet(path)
    truth = stored.pop("y_true")
    if task == "binary":
        stored.insert(1, "other_score", 1 - stored["y_score"])
    model = (StoredRegressor if task == "regression" else StoredClassifier)().fit(stored, truth)
    return skore.EstimatorReport(model, X_test=stored, y_test=truth, pos_label=1 if task == "binary" else None)


folder.mkdir(parents=True, exist_ok=True)
reports = {Path(path).stem: report_on(path) for path in paths}
comparison = skore.ComparisonReport(reports)
(folder / "report.html").write_text(comparison._repr_html_(), encoding="utf-8")
(folder / "report.md").write_text(comparison.to_markdown(), encoding="utf-8")
if task == "regression":
    displays = {"errors": comparison.metrics.prediction_error}
else:
    displays = {name: getattr(comparison.metrics, name) for name in ("roc", "precision_recall", "confusion_matrix")}
    displays |= {f"calibration_{name}": report.inspection.calibration_curve for name, report in reports.items()}
for name, display in displays.items():
    display().plot().savefig(folder / f"{name}.png", bbox_inches="tight")
