"""The JSON logs of Inspect, as one row for each sample and epoch."""

from dataclasses import replace
from typing import Any

import msgspec

from evalreport.errors import EvalReportError
from evalreport.sources.memory import from_columns
from evalreport.sources.origin import Origin
from evalreport.sources.table import Table


class _Message(msgspec.Struct):
    role: str = ""
    content: str | list[dict[str, Any]] = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(str(part["text"]) for part in self.content if "text" in part)


class _Choice(msgspec.Struct):
    message: _Message


class _Output(msgspec.Struct):
    choices: list[_Choice] = []


class _Score(msgspec.Struct):
    value: Any = None


class _Sample(msgspec.Struct):
    id: int | str
    epoch: int = 1
    input: str | list[_Message] = ""
    target: str | list[str] = ""
    output: _Output | None = None
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    error: dict[str, Any] | None = None
    total_time: float | None = None

    def cells(self) -> dict[str, Any]:
        asked = self.input if isinstance(self.input, str) else "\n".join(m.text for m in self.input if m.role == "user")
        return {
            "id": self.id,
            "epoch": self.epoch,
            "input": asked,
            "target": self.target if isinstance(self.target, str) else ", ".join(self.target),
            "answer": self.output.choices[0].message.text if self.output and self.output.choices else None,
            "error": self.error and self.error.get("message"),
            "total_time": self.total_time,
            "metadata": self.metadata or {},
        }

    def values(self) -> dict[str, Any]:
        """A scorer that gives several values has a column for each, named `scorer.key`."""
        values: dict[str, Any] = {}
        for scorer, score in (self.scores or {}).items():
            several = isinstance(score.value, dict)
            values |= (
                {f"{scorer}.{key}": each for key, each in score.value.items()} if several else {scorer: score.value}
            )
        return values


class _Dataset(msgspec.Struct):
    sample_ids: list[int | str] | None = None


def _never_run(dataset: _Dataset, samples: list[_Sample]) -> list[_Sample]:
    """They have no grade. Those that finished first may be the easy ones, and must not stand for all."""
    finished = {sample.id for sample in samples}
    return [_Sample(each) for each in dataset.sample_ids or () if each not in finished]


def is_inspect_log(data: object) -> bool:
    return isinstance(data, dict) and isinstance(data.get("eval"), dict) and "task" in data["eval"] and "status" in data


def read_inspect_log(name: str, log: dict[str, Any]) -> Table:
    if not log.get("samples"):
        raise EvalReportError(f"{name} is an Inspect log with no samples. Run it again without --no-log-samples.")
    try:
        samples = msgspec.convert(log["samples"], list[_Sample])
        if log["status"] != "success":
            samples += _never_run(msgspec.convert(log["eval"].get("dataset") or {}, _Dataset), samples)
    except msgspec.ValidationError as error:
        raise EvalReportError(f"{name} is not a whole Inspect log: {error}. Write it again.") from None
    scores, others = _as_columns([each.values() for each in samples]), _as_columns([each.cells() for each in samples])
    # A scorer keeps its name, and one of Inspect's own is called `answer`.
    columns = {f"sample_{key}" if key in scores else key: cells for key, cells in others.items()} | scores
    notes = () if log["status"] == "success" else (f"Inspect did not finish: the log's status is {log['status']}.",)
    table = from_columns(Origin(name), list(columns), list(columns.values()))
    return replace(table, layout="inspect", grades=tuple(scores), notes=notes)


def _as_columns(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}
