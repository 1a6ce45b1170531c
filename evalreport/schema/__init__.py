"""What a table's columns mean. `layouts` proposes a `Schema`, and a `RunTable` holds the columns that it names."""
