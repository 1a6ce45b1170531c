"""The short script that one would write for sets of labels: point values and thresholds, with no intervals or plots.

multilabel_with_sklearn.py PAGE FILE...
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer


def matrices(table):
    if "y_true" in table:
        binarizer = MultiLabelBinarizer()
        return binarizer.fit_transform(table["y_true"]), binarizer.transform(table["y_pred"]), None
    scores = table.filter(like="proba_").to_numpy()
    return table.filter(like="true_").to_numpy(), scores >= 0.5, scores


def of_scores(truth, scores):
    precision, recall, thresholds = metrics.precision_recall_curve(truth, scores)
    return {
        "roc_auc": metrics.roc_auc_score(truth, scores),
        "average_precision": (precision[:-1] * (recall[:-1] - recall[1:])).sum(),
        "threshold": thresholds[(precision * recall / (precision + recall + 1e-12))[:-1].argmax()],
    }


tables = []
for path in sys.argv[2:]:
    truth, predicted, scores = matrices(pd.read_parquet(path))
    tables.append(pd.DataFrame(metrics.classification_report(truth, predicted, output_dict=True, zero_division=0)).T)
    overall = {each: getattr(metrics, each)(truth, predicted) for each in ("accuracy_score", "hamming_loss")}
    tables.append(pd.DataFrame([overall]))
    if scores is not None:
        tables.append(pd.DataFrame(map(of_scores, truth.T, scores.T)))
Path(sys.argv[1]).write_text("".join(table.to_html() for table in tables))
