"""Reports on disk: written whole or not at all, and read back in any later release."""

import os
import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from evalreport.errors import EvalReportError, NoPredictionsError
from evalreport.results.report import SCHEMA_VERSION, Results


class SavedReportError(NoPredictionsError):
    """A source turned out to be a report. Given alone, it is rendered again."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is a saved report. Give it alone, to render it again.")
        self.name = name


class _Versioned(msgspec.Struct):
    schema_version: int


def is_report(decoded: object) -> bool:
    """Predictions may carry a version too, but they come in lists, and with neither conclusion nor ranking."""
    if not isinstance(decoded, dict):
        return False
    try:
        msgspec.convert(decoded, _Versioned)
    except msgspec.ValidationError:
        return False
    has_no_columns = not any(isinstance(value, list | dict) for value in decoded.values())
    return has_no_columns or isinstance(decoded.get("conclusion"), dict) or {"ranking", "runs"} <= decoded.keys()


def starts_like_a_report(text: str) -> bool:
    """For a text that cannot be decoded, such as one cut short."""
    return "".join(text[:100].split()).startswith('{"schema_version":')


@contextmanager
def blaming_edits(path: Path | None) -> Iterator[None]:
    """Around the rendering of the report saved at `path`, if it is a saved one.

    Its parts refer to each other in too many ways to check them all beforehand, and what we save does render.
    """
    try:
        yield
    except (EvalReportError, OSError):
        raise
    except Exception as error:
        if path is None:
            raise
        raise EvalReportError(
            f"{path} is not a whole evalreport report: its parts do not fit together, as happens after an edit "
            f"({type(error).__name__}: {error}). Make it again."
        ) from error


def read_results(path: Path) -> Results:
    try:
        content = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(content, type=_Versioned).schema_version
        if version > SCHEMA_VERSION:
            raise EvalReportError(
                f"{path} was saved by a newer evalreport (format {version}; this one reads up to {SCHEMA_VERSION}). "
                "Upgrade evalreport."
            )
        results = msgspec.json.decode(content, type=Results)
    except OSError as error:
        raise EvalReportError(f"{path}: {error.strerror}. Check the path.") from None
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise EvalReportError(f"{path} is not a whole evalreport report: {error}. Make it again.") from None
    if not results.ranking or not {results.reference, *results.ranking} <= {run.name for run in results.runs}:
        raise EvalReportError(f"{path} is not a whole evalreport report: it lacks runs that it names. Make it again.")
    return results


def write_files(files: Mapping[Path, bytes], inputs: Collection[Path] = ()) -> None:
    """All are written beside their places first, so a full disk or Ctrl-C leaves earlier files as they were."""
    drafts: dict[Path, Path] = {}
    try:
        for path in files:
            _refuse_to_overwrite(path, inputs)
        for path, content in files.items():
            target = Path(os.path.realpath(path))  # a link stays a link
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = draft = target.with_name(f".evalreport-{secrets.token_hex(6)}.tmp")
            draft.write_bytes(content)
            with suppress(FileNotFoundError):  # a private report stays private; a loop of links fails here
                draft.chmod(target.stat().st_mode)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise EvalReportError(f"{path} cannot be written: {error.strerror}. Choose another place with -o.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _refuse_to_overwrite(path: Path, inputs: Collection[Path]) -> None:
    if path.is_dir():
        raise EvalReportError(f"{path} is a folder. Name a file to write.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise EvalReportError(f"{path} is an input, and would be overwritten. Choose another name for the output.")


def json_schema() -> str:
    return msgspec.json.format(msgspec.json.encode(msgspec.json.schema(Results)), indent=1).decode()


if __name__ == "__main__":
    print(json_schema())
