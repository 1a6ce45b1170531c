"""Every metric of every run, and each run's difference from the reference."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from evalreport.analysis.scorer import Scorer, Test
from evalreport.interpret.dataset import RunInput
from evalreport.metrics.estimate import Estimate, estimate
from evalreport.metrics.run import Run
from evalreport.results import Comparison
from evalreport.work import side_by_side, threads_for


@dataclass(frozen=True, eq=False)
class Scored:
    source: RunInput
    run: Run
    estimates: dict[str, Estimate]

    @property
    def name(self) -> str:
        return self.source.name


def score_and_compare(
    runs: Sequence[Scored], reference: Scored, scorer: Scorer, kept: Collection[str]
) -> list[Comparison]:
    """Fills each run's estimates, a metric at a time: rows' effects are held only for that one, and those `kept`."""
    threads = threads_for(len(reference.run.sample))
    paired = [scored for scored in runs if scored is not reference and scored.run.sample is reference.run.sample]
    apart = [scored for scored in runs if scored.run.sample is not reference.run.sample]

    def score(key: str) -> list[Comparison]:
        def measure(scored: Scored) -> None:
            scored.estimates[key] = estimate(scorer.metrics[key], scored.run, scorer.level)

        def test(scored: Scored) -> Test:
            return scorer.test(key, (scored.name, scored.estimates[key]), (reference.name, reference.estimates[key]))

        side_by_side(measure, runs, threads)
        judged = scorer.judge(key, side_by_side(test, paired, threads))
        if key not in kept:
            for scored in runs:
                scored.estimates[key] = replace(scored.estimates[key], influence=None)
        return judged + [
            Comparison(scored.name, reference.name, key, None, None, None, None, "not_comparable") for scored in apart
        ]

    order = {scored.name: position for position, scored in enumerate(runs)}
    found = side_by_side(score, scorer.metrics, threads=1, stage="Scoring")
    return sorted((each for comparisons in found for each in comparisons), key=lambda each: order[each.run])
