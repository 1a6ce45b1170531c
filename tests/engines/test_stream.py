"""The stream engine gives the memory engine's report."""

import pytest

from tests.engines.comparing import MAKERS, assert_alike, both, described, saved


@pytest.mark.parametrize("task", MAKERS)
@pytest.mark.parametrize(
    "options", [{}, {"weight": "w"}, {"group": "ward"}, {"slice": ["region"], "show": ["note"]}], ids=str
)
def test_the_report(task, options):
    files = [saved(described(MAKERS[task](model)), f"{name}.parquet") for model, name in enumerate("ab")]
    assert_alike(*both(*files, **options))
