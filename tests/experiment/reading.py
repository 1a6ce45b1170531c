"""Sources to an experiment, without analysing it."""

import numpy as np
import pytest

from evalreport.errors import EvalReportError
from evalreport.experiment.build import build_experiment
from evalreport.experiment.gather import Gatherer
from evalreport.options import parse_options


def read(*sources, **given):
    options = parse_options(given)
    gathered = Gatherer(options)
    labels, train = gathered.beside(options.labels, "labels"), gathered.beside(options.train, "train")
    return build_experiment(gathered.runs(sources), labels, train, (), options)


def refused(*sources, **given):
    with pytest.raises(EvalReportError) as caught:
        read(*sources, **given)
    return str(caught.value)


def models(*sources, **given):
    """Those of the first test set, by name."""
    return {model.name: model for model in read(*sources, **given).test_sets[0].models}


def holds(model, table, seed=""):
    """Whether the model's run is this table, row for row."""
    run = model.runs[seed]
    return np.array_equal(run.sample.truth, table.y_true) and np.allclose(run.scores, table.y_score)
