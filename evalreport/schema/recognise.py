"""Whether a line is a header, and whether a table holds predictions, by names alone."""

from collections.abc import Callable

from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.roles import FreeColumns, graded_columns, known_names, named_columns, spelled
from evalreport.sources.dialect import IsKnownName
from evalreport.sources.table import Table


def header_test(options: Options) -> IsKnownName:
    known = known_names(options)
    return lambda name: len(name) < 100 and conventions.name_key(name) in known


def prediction_test(options: Options) -> Callable[[Table], bool]:
    """Whether a table has, by its names alone, a model's output, and a truth unless that is kept apart."""

    def holds_predictions(table: Table) -> bool:
        columns = FreeColumns.of(table, Options())
        named = {name for name in named_columns(options) if spelled(table.names, name)}
        if options.grade:
            return any(spelled(table.names, name) for name in graded_columns(options))
        has_output = columns.hint_at_predictions() or named & {*options.pred, *options.score} or options.proba
        return bool(has_output and (has_truth(table, options) or options.labels is not None))

    return holds_predictions


def has_truth(table: Table, options: Options) -> bool:
    usual = FreeColumns.of(table, Options()).usual(conventions.TRUTH + conventions.LOOSE_TRUTH + conventions.RELEVANCE)
    is_by_label = sum(bool(conventions.TRUTH_OF_A_LABEL.search(name)) for name in table.names) > 1
    return bool(usual or is_by_label or (options.truth and spelled(table.names, options.truth)))
