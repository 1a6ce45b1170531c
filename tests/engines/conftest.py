import pytest

from evalreport.engines import engine, survey


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """A table that the sample holds whole is scored in memory, so the tests' small tables need a smaller sample."""
    monkeypatch.setattr(survey, "SAMPLED_ROWS", 1_500)
    monkeypatch.setattr(survey, "MOST_VALUES", 300)
    monkeypatch.setattr(engine, "BATCH_ROWS", 7_000)
