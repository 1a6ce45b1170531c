"""The earlier names of what `run_table` holds, until their last users have moved."""

from evalreport.schema.run_table import RunTable, entries_of

Entry = RunTable
__all__ = ["Entry", "entries_of"]
