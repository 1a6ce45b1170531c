"""Every metric as scikit-learn or SciPy computes it. None stands for a value that they would invent."""

import warnings

import numpy as np
from sklearn import metrics as m


def _calibration_error(outcome, chance, weights):
    bins = np.searchsorted(np.arange(1, 10) / 10, chance)
    return sum(abs(np.sum((weights * (outcome - chance))[bins == each])) for each in range(10)) / weights.sum()


def _of_labels(truth, predicted, w):
    one_each = len(set(truth)) == 1 or len(set(predicted)) == 1
    return {
        "accuracy": m.accuracy_score(truth, predicted, sample_weight=w),
        "error_rate": m.zero_one_loss(truth, predicted, sample_weight=w),
        "balanced_accuracy": m.balanced_accuracy_score(truth, predicted, sample_weight=w),
        "mcc": None if one_each else m.matthews_corrcoef(truth, predicted, sample_weight=w),
        "kappa": None if len({*truth, *predicted}) == 1 else m.cohen_kappa_score(truth, predicted, sample_weight=w),
    }


def _binary(truth, predicted, scores, w, beta=2, cost_fp=1, cost_fn=5):
    options = {"sample_weight": w, "zero_division": np.nan}
    _, fp, fn, _ = m.confusion_matrix(truth, predicted, labels=[0, 1], sample_weight=w).ravel()
    specificity = m.recall_score(truth, predicted, pos_label=0, **options)
    has_both = len(set(truth)) == 2
    false_alarms, found, _ = m.roc_curve(truth, scores, sample_weight=w)
    return _of_labels(truth, predicted, w) | {
        "precision": m.precision_score(truth, predicted, **options),
        "recall": m.recall_score(truth, predicted, **options),
        "specificity": specificity,
        "fpr": 1 - specificity,
        "npv": m.precision_score(truth, predicted, pos_label=0, **options),
        "selection_rate": np.average(predicted == 1, weights=w),
        "f1": m.f1_score(truth, predicted, **options),
        "fbeta": m.fbeta_score(truth, predicted, beta=beta, **options),
        "cost": (fp * cost_fp + fn * cost_fn) / w.sum(),
        "roc_auc": m.roc_auc_score(truth, scores, sample_weight=w) if has_both else None,
        "average_precision": m.average_precision_score(truth, scores, sample_weight=w) if truth.any() else None,
        "ks": np.abs(found - false_alarms).max() if has_both else None,
        "log_loss": m.log_loss(truth, scores, sample_weight=w, labels=[0, 1]),
        "brier": m.brier_score_loss(truth, scores, sample_weight=w, pos_label=1),
        "ece": _calibration_error(truth, scores, w),
    }


def _multiclass(truth, predicted, scores, w):
    present, every = np.unique(truth), list(range(scores.shape[1]))
    found = _of_labels(truth, predicted, w)
    for average in ("macro", "weighted", "micro"):
        options = {"labels": present, "average": average, "sample_weight": w, "zero_division": 0}
        averaged = m.precision_recall_fscore_support(truth, predicted, **options)
        found |= {
            f"{key}_{average}": value for key, value in zip(("precision", "recall", "f1"), averaged, strict=False)
        }
    if not set(predicted) & set(present):
        found["precision_micro"] = None
    aucs = [m.roc_auc_score(truth == label, scores[:, label], sample_weight=w) for label in present]
    precisions = [m.average_precision_score(truth == label, scores[:, label], sample_weight=w) for label in present]
    for k in (2, 5):
        top = m.top_k_accuracy_score(truth, scores, k=k, labels=every, sample_weight=w)
        found[f"top_{k}_accuracy"] = top if k < len(every) else None
    quadratic = m.cohen_kappa_score(truth, predicted, labels=every, weights="quadratic", sample_weight=w)
    return found | {
        "kappa_quadratic": quadratic,
        "roc_auc_macro": np.mean(aucs),
        "roc_auc_weighted": np.average(aucs, weights=[w[truth == label].sum() for label in present]),
        "average_precision_macro": np.mean(precisions),
        "log_loss": m.log_loss(truth, scores, sample_weight=w, labels=every),
        "brier": m.brier_score_loss(truth, scores, sample_weight=w, labels=every),
        "ece": _calibration_error(truth == predicted, scores[np.arange(len(truth)), predicted], w),
    }


def _regression(truth, predicted, _, w):
    varies = np.ptp(truth) > 0
    return {
        "r2": m.r2_score(truth, predicted, sample_weight=w) if varies else None,
        "explained_variance": m.explained_variance_score(truth, predicted, sample_weight=w) if varies else None,
        "mae": m.mean_absolute_error(truth, predicted, sample_weight=w),
        "mse": m.mean_squared_error(truth, predicted, sample_weight=w),
        "rmse": m.root_mean_squared_error(truth, predicted, sample_weight=w),
        "median_ae": m.median_absolute_error(truth, predicted, sample_weight=w),
        "max_error": m.max_error(truth, predicted),
        "mape": m.mean_absolute_percentage_error(truth, predicted, sample_weight=w) if truth.all() else None,
        "bias": np.average(predicted - truth, weights=w),
    }


def expected(task, truth, predicted, scores=None, weights=None):
    """F-beta and cost are for beta 2, with a miss costing five false alarms."""
    weights = np.ones(len(truth)) if weights is None else np.asarray(weights, float)
    compute = {"binary": _binary, "multiclass": _multiclass, "regression": _regression}[task]
    with warnings.catch_warnings(action="ignore"):
        found = compute(np.asarray(truth), np.asarray(predicted), np.asarray(scores), weights)
    return {key: None if value is None or np.isnan(value) else float(value) for key, value in found.items()}


def of_table(task, table):
    scores = table["y_score"] if task == "binary" else table.filter(like="proba_")
    return expected(task, table["y_true"], table["y_pred"], scores, table.get("weight"))


def options_for(task):
    return {"task": task} | ({"beta": 2, "cost_fn": 5} if task == "binary" else {})
