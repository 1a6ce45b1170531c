"""Files and in-memory data as raw tables that know where they came from. Columns have no meaning yet."""
