"""Results as they stand in a sentence."""

from evalreport.common.formatting import number, span
from evalreport.results.values import Definition, Value


def with_interval(value: Value, unitless: bool = True) -> str:
    ends = span(value.low, value.high, unitless)
    if not ends:
        return number(value.value, unitless)
    return f"{number(value.value, unitless)} ({'roughly ' if value.rough else ''}{ends})"


def in_sentence(definition: Definition) -> str:
    """A metric's title, without its capital unless it is an abbreviation or a name."""
    title, first = definition.title, definition.title.split()[0]
    return title[0].lower() + title[1:] if first.isalpha() and first.istitle() and first != "Brier" else title
