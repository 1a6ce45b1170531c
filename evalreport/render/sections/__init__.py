"""The page's sections, in order. Each goes by what the results hold, and one with nothing to show is left out."""

from evalreport.render.blocks import Section
from evalreport.render.sections import (
    calibration,
    classes,
    confusion,
    curves,
    depth,
    each_test_set,
    failures,
    findings,
    folds,
    grades,
    label_thresholds,
    method,
    over_time,
    residuals,
    scorecard,
    splits,
    sweep,
    threshold,
    worth,
)
from evalreport.render.view import View

ORDER = (
    sweep,
    findings,
    each_test_set,
    scorecard,
    worth,
    splits,
    over_time,
    folds,
    depth,
    grades,
    curves,
    residuals,
    classes,
    label_thresholds,
    confusion,
    threshold,
    calibration,
    failures,
    method,
)


def sections_of(view: View) -> list[Section]:
    return [section for module in ORDER if (section := module.section(view)).blocks]
