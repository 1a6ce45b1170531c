"""A run that has been read, cut at another threshold; and the threshold that gives its own labels."""

from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run
from evalreport.tasks.classification.thresholds import shortest_between


def cut_at(run: Run, threshold: float) -> Run:
    """As in the model's own code, a score of 0.7 in single precision reaches a threshold of 0.7."""

    def labelled(rows: Run) -> Prediction:
        flagged = (rows.scores >= threshold) | (rows.scores == np.float32(threshold))
        return replace(rows.prediction, values=flagged.view(np.int8), threshold=threshold, abstained=None)

    return run.predicting(labelled)


def own_threshold(run: Run) -> float | None:
    """The cut that gives the run's labels, if there is one."""
    if run.prediction.threshold is not None or not run.has("predictions"):
        return run.prediction.threshold
    minus_at, below = run.total(_nearest_to_cut, np.maximum)
    return float(shortest_between(below[None], -minus_at[None])[0]) if -np.inf < below < -minus_at < np.inf else None


def _nearest_to_cut(run: Run) -> Array:
    """Minus the lowest score that is flagged, and the highest that is not."""
    flagged, scores = run.values == 1, run.scores
    return np.array([-scores.min(where=flagged, initial=np.inf), scores.max(where=~flagged, initial=-np.inf)])
