"""Writes tags/: two invented taggers of invented support tickets. All of it is synthetic, from a fixed seed."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS, VALIDATION_ROWS = 1_500, 500
# Each tag's share of the tickets, and how far apart a fair tagger's margins lie for tickets with and without it.
TAGS = {
    "billing": (0.30, 2.8),
    "bug": (0.28, 2.2),
    "login": (0.18, 3.0),
    "refund": (0.12, 2.5),
    "shipping": (0.15, 2.9),
    "urgent": (0.08, 1.3),
}
SKILL = {"keywords": 0.85, "transformer": 1.1}


def main():
    random, names = np.random.default_rng(7), np.array(list(TAGS))
    shares, gaps = np.array(list(TAGS.values())).T
    channel = random.choice(["email", "chat", "phone"], ROWS, p=[0.5, 0.3, 0.2])
    # Some tickets are about many things at once, and some are hard for every tagger.
    truth = random.random((ROWS, len(TAGS))) < shares * random.gamma(4, 1 / 4, (ROWS, 1))
    shared_noise = random.normal(size=truth.shape)
    folder = Path(__file__).parent / "tags"
    folder.mkdir(exist_ok=True)
    for model, skill in SKILL.items():
        gap = skill * gaps * np.where(channel == "phone", 0.6, 1)[:, None]  # transcripts are noisy
        margin = gap * truth + 0.6 * shared_noise + 0.8 * random.normal(size=truth.shape)
        scores = 1 / (1 + np.exp(-gap * (margin - gap / 2) - np.log(shares / (1 - shares))))
        table = {
            "id": np.arange(ROWS),
            "split": np.where(np.arange(ROWS) < VALIDATION_ROWS, "validation", "test"),
            "channel": channel,
            "y_true": ["|".join(names[row]) for row in truth],
            **{f"proba_{name}": column.round(3) for name, column in zip(names, scores.T, strict=True)},
        }
        pd.DataFrame(table).to_csv(folder / f"{model}.csv", index=False)


if __name__ == "__main__":
    main()
