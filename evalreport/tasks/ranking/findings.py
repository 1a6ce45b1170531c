"""Findings about ties, and about queries and documents that a ranking lacks."""

from evalreport.common.formatting import number
from evalreport.results.report import Measurements, RunResult
from evalreport.results.wording import in_sentence
from evalreport.tasks.checks import Checks, Seen

TIES_MATTER = 0.01  # about the smallest gain that is reported as one

CHECKS = Checks()


def _queries(count: int) -> str:
    return f"{count:,} {'query' if count == 1 else 'queries'}"


@CHECKS.finding("warning", "Give the documents distinct scores, as by saving more digits or adding a second key.")
def tied_scores(results: Measurements) -> Seen:
    metric = in_sentence(results.definitions[results.primary_metric])
    for run in results.runs:
        if run.retrieval and results.primary_metric in (run.grades.spreads if run.grades else ()):
            worst, best = run.retrieval.tie_range
            if best - worst > TIES_MATTER or (best > worst and _could_change_the_lead(run, results)):
                ends = f"from {number(worst)} to {number(best)}"
                yield run, f"Ties decide the {metric} of {run.name}: it runs {ends} with the order of equal scores."


def _could_change_the_lead(run: RunResult, results: Measurements) -> bool:
    """Whether the leader is clearly ahead of a run that another order of the ties would bring level."""
    for each in results.leader_comparisons:
        leader, other = (results.run(name).retrieval for name in (each.run, each.reference))
        is_of_run = run.name in (each.run, each.reference) and each.verdict == "better"
        if is_of_run and leader and other and leader.tie_range[0] <= other.tie_range[1]:
            return True
    return False


@CHECKS.finding("warning", "Run those queries too. If they belong to another test set, remove their judgements.")
def missing_queries(results: Measurements) -> Seen:
    for run in results.runs:
        if run.retrieval and (missing := run.retrieval.missing_queries):
            yield (
                run,
                f"{run.name} lists nothing for {missing:,} of the {_queries(run.rows)} judged, and scores 0 there.",
            )


@CHECKS.finding("note", "Judge more documents for them, or leave them out.")
def nothing_relevant(results: Measurements) -> Seen:
    found = results.run(results.reference).retrieval
    if found and found.queries_without_relevant:
        yield None, f"No document is relevant to {_queries(found.queries_without_relevant)}, where every run scores 0."


@CHECKS.finding("note", "If other documents are relevant too, give all judgements with --labels.")
def unseen_documents(results: Measurements) -> Seen:
    found = results.run(results.reference).retrieval
    if found and found.is_joined:
        yield None, (
            "The judgements come from the ranked rows, so relevant documents that were never retrieved are not seen. "
            "Recall, MAP and nDCG may be too high."
        )  # fmt: skip
