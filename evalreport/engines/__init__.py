"""Tables too large for memory: read in batches, reduced to summaries that merge, and reported by the same analysis."""
