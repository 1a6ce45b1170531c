"""Configurations that were trained under several seeds: accuracy on 1,000 rows."""

import numpy as np

from benchmarks.simulations.scoring import comparison, estimate, is_decided, percents, rates, sample_of

ROWS = 1000
GAIN = 0.2  # in skill; about 4 points of accuracy
# From a generator and a number of seeds, how far each seed's skill is from its configuration's.
TRAININGS = {
    "Steady": lambda random, count: np.zeros(count),
    "Noisy (2 points between seeds)": lambda random, count: random.normal(0, 0.1, count),
    "One seed in ten fails": lambda random, count: -1.0 * (random.random(count) < 0.1),
}
SEED_COUNTS = [(2, 2), (3, 3), (5, 5), (10, 10), (5, 1)]


def measured(training, counts, trials):
    """False verdicts, power, and the false verdicts of comparing the first seeds alone."""
    sample = sample_of("binary", np.arange(ROWS) % 2)

    def trial(random):
        hardness = random.normal(0, 0.8, ROWS)

        def trained(count, skill):
            luck = TRAININGS[training](random, count)[:, None]
            noise = hardness + random.normal(0, 0.3, ROWS) + random.normal(0, 0.5, (count, ROWS))
            return sample.truth ^ (noise > skill + luck)

        def compared(new, old):
            return comparison("binary", "accuracy", *(estimate("binary", "accuracy", sample, *of) for of in (new, old)))

        old, equal, better = trained(counts[1], 1), trained(counts[0], 1), trained(counts[0], 1 + GAIN)
        return (
            is_decided(compared(equal, old)),
            compared(better, old).verdict == "better",
            is_decided(compared(equal[:1], old[:1])),
        )

    return rates(trial, trials)


def table(trials):
    yield "Training", "Seeds", "False verdicts, %", "Power, %", "False verdicts from one seed each, %"
    for training in TRAININGS:
        for counts in SEED_COUNTS:
            title = training if counts == SEED_COUNTS[0] else ""
            yield title, "{} against {}".format(*counts), *percents(measured(training, counts, trials))
