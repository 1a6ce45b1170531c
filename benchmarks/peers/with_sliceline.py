"""The five worst slices of up to two conditions, as sliceline's documentation finds them: with_sliceline.py FILE"""

import sys

import pandas as pd
from sliceline.slicefinder import Slicefinder

table = pd.read_parquet(sys.argv[1])
errors = (table["y_true"] != table["y_pred"]).astype(float)
features = table.drop(columns=["y_true", "y_pred", "y_score"])
for name in features:
    is_number = pd.api.types.is_float_dtype(features[name])
    features[name] = pd.qcut(features[name], 5, labels=False) if is_number else pd.factorize(features[name])[0]
finder = Slicefinder(alpha=0.95, k=5, max_l=2, min_sup=100, verbose=False).fit(features, errors)
print(finder.top_slices_)
