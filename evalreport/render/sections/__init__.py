"""The page's sections, in order. One with nothing to show is left out."""

from evalreport.render.blocks import Section
from evalreport.render.sections import calibration, confusion, curves, failures, findings, method, scorecard, threshold
from evalreport.render.view import View

ORDER = (findings, scorecard, curves, confusion, threshold, calibration, failures, method)


def sections_of(view: View) -> list[Section]:
    return [section for module in ORDER if (section := module.section(view)).blocks]
