"""From tables to an experiment: which runs share their rows, and which are splits, seeds, reference and candidate."""
