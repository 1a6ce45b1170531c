"""The least that comparing logged models takes: python with_mlflow.py URI EXPERIMENT DATA TRUTH"""

import sys

import mlflow
import pandas as pd

uri, experiment, data, truth = sys.argv[1:]
mlflow.set_tracking_uri(uri)
features = pd.read_parquet(data).drop(columns=truth)
for run in mlflow.search_runs(experiment_names=[experiment], output_format="list"):
    model = mlflow.sklearn.load_model(f"models:/{run.outputs.model_outputs[0].model_id}")
    model.predict(features), model.predict_proba(features)
