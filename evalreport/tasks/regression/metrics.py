"""The metrics of a measurement."""

from collections.abc import Callable

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.intervals import HeavyTailed, OrderStatistics, ShareOfVariance
from evalreport.stats.means import Mean, means_of
from evalreport.stats.metric import ANY, FROM_ZERO, UP_TO_ONE, AnyMetric, Family, Metric, Unsmooth
from evalreport.stats.run import Run, truth_of

ERROR_MEANS = Family("predictions", means_of)
ERROR_MEDIAN = Family("predictions", lambda run: run.quantiles(absolute_error))

CONSTANT_TRUTH = "the truth is constant"


def error(run: Run) -> Array:
    return run.errors


def absolute_error(run: Run) -> Array:
    return np.asarray(np.abs(run.errors))


def largest_error(run: Run) -> Array:
    return np.asarray(absolute_error(run).max())


def squared_error(run: Run) -> Array:
    return np.asarray(np.square(run.errors))


def relative_error(run: Run) -> Array:
    return np.asarray(np.abs(run.errors / run.sample.truth))


def variance_of(centred: Callable[[Run], Array]) -> Callable[[Mean], Array]:
    def squared(run: Run) -> Array:
        return np.asarray(np.square(centred(run)))

    return lambda mean: mean(squared) - mean(centred) ** 2


truth_variance = variance_of(lambda run: run.centred(truth_of))
error_variance = variance_of(lambda run: run.centred(error))

# fmt: off
METRICS: tuple[AnyMetric, ...] = (
    Metric("r2", "R²", "The share of the truth's variance that is predicted. Guessing its mean scores 0.",
           ERROR_MEANS, lambda mean: 1 - mean(squared_error) / truth_variance(mean),
           bounds=UP_TO_ONE, undefined=CONSTANT_TRUTH, main=True, interval=ShareOfVariance()),
    Metric("mae", "MAE", "The mean absolute error, in the truth's unit.",
           ERROR_MEANS, lambda mean: mean(absolute_error), direction="lower", bounds=FROM_ZERO, main=True),
    Metric("rmse", "RMSE", "The root of the mean squared error. Large errors count most.",
           ERROR_MEANS, lambda mean: np.sqrt(mean(squared_error)),
           direction="lower", bounds=FROM_ZERO, main=True, interval=HeavyTailed()),
    Metric("bias", "Bias", "The mean of prediction minus truth. Above 0 the model predicts too much.",
           ERROR_MEANS, lambda mean: mean(error), direction="zero", bounds=ANY, main=True),
    Metric("mse", "MSE", "The mean squared error.",
           ERROR_MEANS, lambda mean: mean(squared_error),
           direction="lower", bounds=FROM_ZERO, interval=HeavyTailed()),
    Metric("median_ae", "Median error", "Half of the absolute errors are smaller than this.",
           ERROR_MEDIAN, lambda median: median, direction="lower", bounds=FROM_ZERO, interval=OrderStatistics()),
    Metric("max_error", "Largest error", "The largest absolute error on any row.",
           Family("predictions", Unsmooth), lambda run: run.total(largest_error, np.maximum),
           direction="lower", bounds=FROM_ZERO),
    Metric("mape", "MAPE", "The mean absolute error as a share of the truth: 0.1 is 10%.",
           ERROR_MEANS, lambda mean: mean(relative_error),
           direction="lower", bounds=FROM_ZERO, undefined="the truth is zero on some rows"),
    Metric("explained_variance", "Explained variance", "Like R², but blind to a constant offset.",
           ERROR_MEANS, lambda mean: 1 - error_variance(mean) / truth_variance(mean),
           bounds=UP_TO_ONE, undefined=CONSTANT_TRUTH, interval=ShareOfVariance()),
)
# fmt: on
