"""The short script that one would write instead: point values and plots, without intervals, baselines or a page.

with_sklearn.py TASK FOLDER FILE...
"""

import sys
from collections import defaultdict
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from sklearn import calibration, metrics

task, folder, paths = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
plots = defaultdict(lambda: Figure().add_subplot())


def regression(name, table):
    truth, predicted = table["y_true"].to_numpy(), table["y_pred"].to_numpy()
    few = table.sample(min(2000, len(table)), random_state=0)
    plots["fit"].scatter(few["y_true"], few["y_pred"], s=4)
    plots["residuals"].scatter(few["y_pred"], few["y_true"] - few["y_pred"], s=4)
    plots["errors"].hist(truth - predicted, bins=60, histtype="step")
    names = ["r2_score", "mean_absolute_error", "root_mean_squared_error", "median_absolute_error", "max_error"]
    return {each: getattr(metrics, each)(truth, predicted) for each in names}


def classification(name, table):
    truth, predicted = table["y_true"].to_numpy(), table["y_pred"].to_numpy()
    scores = table["y_score"].to_numpy() if task == "binary" else table.filter(like="proba_").to_numpy()
    names = ["accuracy_score", "balanced_accuracy_score", "matthews_corrcoef"]
    values = {each: getattr(metrics, each)(truth, predicted) for each in names}
    values |= {each: getattr(metrics, each)(truth, scores) for each in ("log_loss", "brier_score_loss")}
    (folder / f"{name}.txt").write_text(metrics.classification_report(truth, predicted))
    plots[f"confusion_{name}"].imshow(metrics.confusion_matrix(truth, predicted, normalize="true"))
    for label, column in ({1: scores} if task == "binary" else dict(enumerate(scores.T))).items():
        is_label = truth == label
        false_alarms, found, _ = metrics.roc_curve(is_label, column)
        precision, recall, _ = metrics.precision_recall_curve(is_label, column)
        observed, said = calibration.calibration_curve(is_label, column, n_bins=10)
        values[f"roc_auc_{label}"] = metrics.auc(false_alarms, found)
        values[f"average_precision_{label}"] = (precision[:-1] * (recall[:-1] - recall[1:])).sum()
        plots["roc"].plot(false_alarms, found)
        plots["precision_recall"].plot(recall, precision)
        plots["calibration"].plot(said, observed)
    return values


folder.mkdir(parents=True, exist_ok=True)
score = regression if task == "regression" else classification
scorecard = pd.DataFrame({Path(path).stem: score(Path(path).stem, pd.read_parquet(path)) for path in paths})
for title, axes in plots.items():
    axes.figure.savefig(folder / f"{title}.png")
(folder / "report.html").write_text(scorecard.to_html())
