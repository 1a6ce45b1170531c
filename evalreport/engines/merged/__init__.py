"""The summaries of a run whose rows are never held at once: added up over batches, with buckets as their units."""
