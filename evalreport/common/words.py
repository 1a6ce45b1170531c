"""What people call their splits and seeds, in columns, file names and MLflow alike."""

import re

TRAIN, VALIDATION, TEST = "train", "validation", "test"

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trn", "trainval"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "eval"), VALIDATION),
    **dict.fromkeys(("test", "testing", "holdout", "heldout", "oot"), TEST),
}
SPLIT_WORD = re.compile(rf"(?<![^\W_])({'|'.join(SPLIT_WORDS)})(?![^\W_])", re.IGNORECASE)

# Of a parameter, which may have its step's name first, as in `forest__random_state`.
is_seed_name = re.compile(r"(?i)(^|[\W_])(seed|random_?state)$").search
