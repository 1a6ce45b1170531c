"""Scoring logged models, beside a loop that only loads them and predicts: python benchmarks/models.py [REPEATS]

Needs the `test` extra and MLflow 3. The store and the data are kept in benchmarks/work.
"""

import os
import sys

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from timing import HERE, QUIET, WORK, heading, medians, row, stored

MODELS, ROWS, TRAINING_ROWS = 20, 100_000, 5_000
FOLDER = WORK.absolute() / "models"
STORE = f"sqlite:///{FOLDER}/mlflow.db"


def cases():
    features, truth = make_classification(ROWS + TRAINING_ROWS, n_informative=8, weights=[0.8], random_state=0)
    return pd.DataFrame(features).add_prefix("x").assign(default=truth)


def log_models():
    os.environ.update(QUIET)
    import mlflow

    train = cases()[ROWS:]
    features = train.drop(columns="default")
    mlflow.set_tracking_uri(STORE)
    experiment_id = mlflow.create_experiment("credit", (FOLDER / "artifacts").as_uri())
    for size in range(1, MODELS // 2 + 1):
        for model in (DecisionTreeClassifier(max_depth=size, random_state=0), LogisticRegression(C=size / 1000)):
            with mlflow.start_run(experiment_id=experiment_id, run_name=f"{type(model).__name__} {size}"):
                mlflow.log_params(model.get_params())
                mlflow.sklearn.log_model(
                    model.fit(features, train.default), name="model", pip_requirements=["scikit-learn"],
                    signature=mlflow.models.infer_signature(features), serialization_format="cloudpickle",
                )  # fmt: skip


if __name__ == "__main__":
    if not FOLDER.exists():
        log_models()
    data = stored("models/test.parquet", lambda: cases()[:ROWS])
    options = ["--tracking-uri", STORE, "--experiment", "credit", "--data", data, "--truth", "default"]
    commands = [
        [sys.executable, "-m", "evalreport", *options, "-o", FOLDER / "report.html"],
        [sys.executable, HERE / "peers/with_mlflow.py", STORE, "credit", data, "default"],
    ]
    ours, bare = medians(commands, int(sys.argv[1]) if sys.argv[1:] else 5)
    heading("Work", "evalreport, with the page", "Load and predict only", "Difference")
    seconds = (ours.seconds, bare.seconds, ours.seconds - bare.seconds)
    row(f"{MODELS} logged models, {ROWS:,} rows", *(f"{each:.1f} s" for each in seconds))
