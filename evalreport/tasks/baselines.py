"""What doing nothing scores: deterministic dummies, fitted on the training labels or else on the truth."""

from dataclasses import dataclass, replace

from evalreport.stats.estimate import Estimate, estimate
from evalreport.stats.run import Run
from evalreport.stats.scorer import Estimates, Scorer


@dataclass(frozen=True)
class Dummy:
    name: str
    description: str
    estimates: Estimates
    run: Run | None  # a random guess has expected counts, but no rows

    def paired(self, scorer: Scorer, key: str) -> Estimate:
        """With each row's influence where there are rows, so that a comparison with it is paired."""
        found = estimate(scorer.metrics[key], self.run, scorer.level) if self.run else self.estimates[key]
        return replace(found, is_dummy=True)


def best_dummy(dummies: list[Dummy], scorer: Scorer, key: str) -> Dummy | None:
    """Of those that tie but for rounding, the first."""
    metric = scorer.metrics[key]
    merits = [(dummy, metric.merit(value)) for dummy in dummies if (value := dummy.estimates[key].value) is not None]
    if not merits:
        return None
    best = max(merit for _, merit in merits)
    rounding = 1e-12 * (1 if metric.is_bounded else abs(best))
    return next(dummy for dummy, merit in merits if merit >= best - rounding)
