"""Reports on disk: written whole or not at all, and read back in any later release."""

import secrets
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from evalreport.errors import EvalReportError
from evalreport.results.report import SCHEMA_VERSION, Results


class _Versioned(msgspec.Struct):
    schema_version: int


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
    for path in files:
        if path.is_dir():
            raise EvalReportError(f"{path} is a folder. Name a file to write.")
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise EvalReportError(f"{path} is an input, and would be overwritten. Choose another name for the output.")
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            target = path.resolve()  # a link stays a link
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = draft = target.with_name(f".evalreport-{secrets.token_hex(6)}.tmp")
            draft.write_bytes(content)
            if target.exists():  # a private report stays private
                draft.chmod(target.stat().st_mode)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise EvalReportError(f"{path} cannot be written: {error.strerror}. Choose another place with -o.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def json_schema() -> str:
    return msgspec.json.format(msgspec.json.encode(msgspec.json.schema(Results)), indent=1).decode()


if __name__ == "__main__":
    print(json_schema())
