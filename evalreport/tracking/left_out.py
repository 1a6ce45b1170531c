"""Models that failed are named and left out, unless another would then take their place in a decision."""

from collections.abc import Sequence

from evalreport.errors import EvalReportError
from evalreport.options import Options
from evalreport.tracking.finder import Found
from evalreport.tracking.models import Subject
from evalreport.tracking.waiting import logger

_SHORT_ID = 8  # characters of a run id, as names and options give it


def reported_failures(named: Sequence[Found], listed: Sequence[Found], options: Options) -> list[str]:
    """`listed` are the experiment's runs that hold something, oldest first."""
    everything = [*named, *listed]
    failures = [(each, subject, message) for each in everything for subject, message in each.failures]
    in_roles = _in_unnamed_roles(named, listed, options)
    for each, subject, message in failures:
        if any(_is_called(subject, each.address, name) for name in (options.reference, options.candidate)):
            raise EvalReportError(f"{message} It is the candidate or the reference, so nothing was judged.")
        if any(each is other for other in in_roles):
            raise EvalReportError(
                f"{message} It would be the candidate or the reference, so nothing was judged. To judge others, name "
                "them with --candidate and --reference."
            )
    messages = [message for _, _, message in failures]
    if messages and options.name:
        raise EvalReportError(f"{messages[0]} Without it, --name would give its name to another run.")
    if messages and options.seed and options.require:
        raise EvalReportError(
            f"{messages[0]} A mean of only the seeds that worked would flatter its model, so nothing was judged. To "
            "judge without it, leave it out, as with --filter."
        )
    if messages and not any(each.tables for each in everything):
        raise EvalReportError("\n".join(messages))
    for message in messages:
        logger.warning("%s", message)
    return messages


def _in_unnamed_roles(named: Sequence[Found], listed: Sequence[Found], options: Options) -> list[Found]:
    """Those that may become the candidate or the reference by their place."""
    everything = [*named, *listed]
    in_roles: list[Found] = []
    if options.candidate is None and options.require:
        in_roles += [*named, *listed[-1:]]
    elif options.candidate is None and options.history:
        in_roles += everything[-1:]
    if options.reference is None and options.require:
        in_roles += _before_candidate(named, listed, options.candidate) if options.history else everything[:1]
    return in_roles


def _before_candidate(named: Sequence[Found], listed: Sequence[Found], candidate: str | None) -> list[Found]:
    """In a history. Beside an experiment, an address may fall anywhere in its order."""
    versions = listed or named
    places = (place for place, each in enumerate(versions) if _is_called(each.subject, each.address, candidate))
    place = next(places, len(versions) - 1 if candidate is None else None)
    if not place:  # it is not plain which one that is
        return [*named, *listed]
    return [*(named if listed else ()), versions[place - 1]]


def _is_called(subject: Subject, address: str, name: str | None) -> bool:
    run_id = subject.run.info.run_id if subject.run else ""
    is_run_id = name is not None and len(name) >= _SHORT_ID and run_id.startswith(name.removeprefix("runs:/"))
    return is_run_id or name in (address, subject.name, f"{subject.name} ({run_id[:_SHORT_ID]})")
