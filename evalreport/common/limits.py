"""Input past these sizes is refused at once: it is almost always the wrong column."""

RUNS = 1_000
CLASSES = 25_000
SLICE_COLUMNS = 50
FOLDS = 1_000
GATED_SLICES = 1_000

FEATURED_RUNS = 6  # share a plot by default; more colours cannot be told apart
