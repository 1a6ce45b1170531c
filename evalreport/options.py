"""Every option, declared once for the command, the Python API and the TOML file."""

import math
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

from evalreport.common.direction import Direction
from evalreport.errors import ARRAYS_HINT, EvalReportError, nearest, quoted


@dataclass(frozen=True)
class OwnMetric:
    """A function of truth and prediction that joins the scorecard.

    It gets two NumPy arrays, and `sample_weight=` where rows have weights. With `uses="scores"` the second array holds
    the positive class's scores, beside a truth of 1 for that class and 0 for the other; or one column for each class.
    """

    name: str
    function: Callable[..., float]
    direction: Direction = "higher"
    uses: Literal["predictions", "scores"] = "predictions"

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise EvalReportError(f"An own metric's name is one word, such as 'net_profit', not {quoted(self.name)}.")
        if self.direction not in get_args(Direction) or self.uses not in ("predictions", "scores"):
            raise EvalReportError(
                f"Own metric {self.name}: direction is 'higher', 'lower' or 'zero'; uses is 'predictions' or 'scores'."
            )


def _text(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError("one name or value")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _number(expected: str = "a number", holds: Callable[[float], bool] = math.isfinite) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise ValueError(expected) from None
        if not holds(number):
            raise ValueError(expected)
        return number

    return parse


def _count(value: object) -> int:
    return int(_number("a whole number from 1", lambda number: number >= 1 and number.is_integer())(value))


def _one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return str(value)

    return parse


def _threshold(value: Any) -> tuple[str, float | Literal["tuned"]]:
    name, _, number = _text(value).rpartition("=")
    return name, "tuned" if number == "tuned" else _number("a number, 'tuned', or NAME=number")(number)


def _cost(value: Any) -> float | str:
    """A number, or else the name of a column."""
    try:
        float(text := _text(value))
    except ValueError:
        return _text(value)
    return _number("a number from 0 to 1e100, or a column", lambda number: 0 <= number <= 1e100)(text)


@dataclass(frozen=True)
class Top:
    """How many rows can be acted on: a share of them, or a number."""

    size: float
    is_share: bool

    def __str__(self) -> str:
        return f"{100 * self.size:g}%" if self.is_share else f"{self.size:,.0f}"


def _top(value: Any) -> Top:
    expected, text = "a share such as 1%, or a number of rows", _text(value).strip()
    if text.endswith("%"):
        return Top(_number(expected, lambda number: 0 < number <= 100)(text[:-1]) / 100, is_share=True)
    size = _number(expected, lambda number: 0 < number < 1 or (number >= 1 and number.is_integer()))(text)
    return Top(size, is_share=size < 1)


def _class_names(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(label): str(name) for label, name in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return {str(position): str(name) for position, name in enumerate(value)}
    pairs = [pair.partition("=") for pair in str(value).split(",")]
    if not all(label.strip() and name.strip() for label, _, name in pairs):
        raise ValueError("pairs such as 0=healthy,1=cancer")
    return {label.strip(): name.strip() for label, _, name in pairs}


def _own_metric(value: object) -> OwnMetric:
    if not isinstance(value, OwnMetric):
        raise ValueError("evalreport.OwnMetric(name, function, direction)")
    return value


_share = _number("a number above 0 and at most 1", lambda number: 0 < number <= 1)
_beta = _number("a number from 0.001 to 1,000", lambda number: 0.001 <= number <= 1000)
_level = _number("a number from 0.5 to 0.9999", lambda number: 0.5 <= number <= 0.9999)


def _option(group: str, metavar: str, help: str, parse: Callable[[Any], Any] = _text, default: Any = None) -> Any:
    """A default of `()` makes the option repeatable, and `False` makes it a flag."""
    parse = _flag if default is False else parse
    return field(default=default, metadata={"group": group, "metavar": metavar, "help": help, "parse": parse})


def _as_given(value: object) -> object:
    return value


COLUMNS, INPUT, MEANING, DECISIONS, MLFLOW, OUTPUT = (
    "columns",
    "other input",
    "meaning",
    "decisions",
    "MLflow",
    "output",
)
PYTHON_ONLY = ""


# fmt: off
@dataclass(frozen=True)
class Options:
    truth: str | None = _option(COLUMNS, "COL", "the true label or value")
    pred: tuple[str, ...] = _option(COLUMNS, "COL", "the prediction; repeat for one column per model", default=())
    score: tuple[str, ...] = _option(COLUMNS, "COL", "a probability or margin; repeat likewise", default=())
    proba: str | None = _option(COLUMNS, "GLOB", "one column per class, such as 'proba_*'")
    confidence: str | None = _option(COLUMNS, "COL", "the probability of the predicted class")
    id: str | None = _option(COLUMNS, "COL", "names each row; aligns the runs")
    weight: str | None = _option(COLUMNS, "COL", "row weights")
    group: str | None = _option(COLUMNS, "COL", "rows that are not independent, such as a patient's")
    fold: str | None = _option(COLUMNS, "COL", "the cross-validation fold")
    slice: tuple[str, ...] = _option(COLUMNS, "COL", "score each value of this column; repeatable", default=())
    run_column: str | None = _option(COLUMNS, "COL", "names the models stacked in one table")
    split: str | None = _option(COLUMNS, "COL", "says which rows are for training, validation or each test set")
    seed: str | None = _option(COLUMNS, "NAME", "the column, parameter or part of a file name that tells repeats apart")
    grade: tuple[str, ...] = _option(COLUMNS, "COL", "a ready-made score, or COL:lower; repeatable", default=())
    query: str | None = _option(COLUMNS, "COL", "rows of one query are ranked together")

    labels: Any = _option(INPUT, "FILE", "the truth, if it is kept apart", _as_given)
    train: Any = _option(INPUT, "FILE", "training labels, to fit the baselines on", _as_given)
    data: Any = _option(INPUT, "FILE", "predict this table with each logged model, which runs their code", _as_given)
    history: bool = _option(INPUT, "", "the runs are successive versions; judge the newest", default=False)
    engine: str | None = _option(INPUT, "NAME", "memory, stream or spark", _one_of("memory", "stream", "spark"))
    drop_missing: bool = _option(INPUT, "", "leave rows without a prediction out of every run", default=False)
    common_rows: bool = _option(INPUT, "", "keep only the ids that all runs share", default=False)
    encoding: str | None = _option(INPUT, "NAME", "of text files (default: UTF-8)")
    sheet: str | None = _option(INPUT, "NAME", "of a workbook")
    name: tuple[str, ...] = _option(INPUT, "NAME", "names the runs, in order; repeatable", default=())

    task: str | None = _option(MEANING, "TASK", "binary, multiclass, regression, graded, ranking or multilabel")
    positive: str | None = _option(MEANING, "LABEL", "the class to be found")
    score_of: str | None = _option(MEANING, "LABEL", "the class that a lone score belongs to")
    class_names: Mapping[str, str] | None = _option(MEANING, "PAIRS", "such as 0=healthy,1=cancer", _class_names)
    threshold: tuple[tuple[str, float | Literal["tuned"]], ...] = _option(
        MEANING, "X", "scores from X up are positive; NAME=X for one run; or tuned", _threshold, ())
    metric: str | None = _option(MEANING, "KEY", "the primary metric, which ranks the runs")
    reference: str | None = _option(MEANING, "NAME", "the run to compare with (default: the first)")
    candidate: str | None = _option(MEANING, "NAME", "the run that rules judge and --log reports to")
    beta: float | None = _option(MEANING, "B", "in F-beta, recall counts B times as much as precision", _beta)
    constant: str | None = _option(MEANING, "VALUE", "what the constant baseline predicts")
    level: float = _option(MEANING, "P", "of the intervals (default: 0.95)", _level, 0.95)
    own_metrics: tuple[OwnMetric, ...] = _option(PYTHON_ONLY, "", "functions that join the scorecard", _own_metric, ())

    cost_fp: float | str | None = _option(DECISIONS, "X", "the cost of a false alarm: a number or a column", _cost)
    cost_fn: float | str | None = _option(DECISIONS, "X", "the cost of a miss: a number or a column", _cost)
    top: Top | None = _option(DECISIONS, "N", "score the highest N rows, or N%", _top)
    min_precision: float | None = _option(DECISIONS, "X", "find the best recall at this precision", _share)
    min_recall: float | None = _option(DECISIONS, "X", "find the best precision at this recall", _share)
    require: tuple[str, ...] = _option(DECISIONS, "RULE", "exit 3 unless it holds; repeatable", default=())
    ignore: tuple[str, ...] = _option(DECISIONS, "CODE", "leave a finding out; repeatable", default=())

    tracking_uri: str | None = _option(MLFLOW, "URI", "the server or store (default: MLflow's)")
    experiment: str | None = _option(MLFLOW, "NAME", "compare its finished runs")
    filter: str | None = _option(MLFLOW, "EXPR", "an MLflow search filter for the experiment")
    max_runs: int | None = _option(MLFLOW, "N", "take only the newest N runs", _count)
    artifact: str | None = _option(MLFLOW, "PATH", "the artifact that holds the predictions")
    model_timeout: int | None = _option(MLFLOW, "SECONDS", "how long one model may take over --data", _count)
    log: bool = _option(MLFLOW, "", "log the report and the metrics", default=False)
    log_to: str | None = _option(MLFLOW, "RUN_ID", "log the report to this run")

    output: tuple[str, ...] = _option(OUTPUT, "PATH", ".html, .md, .json or .csv; repeatable", default=())
    print: str | None = _option(OUTPUT, "WHAT", "summary (default), markdown, json or none",
                         _one_of("summary", "markdown", "json", "none"))
    title: str | None = _option(OUTPUT, "TEXT", "the report's title")
    note: str | None = _option(OUTPUT, "TEXT", "a note under the title")
    show: tuple[str, ...] = _option(OUTPUT, "COL", "show this column among the worst errors; repeatable", default=())
    templates: str | None = _option(OUTPUT, "DIR", "templates that override ours")
    open: bool = _option(OUTPUT, "", "open the page in a browser", default=False)
    config: str | None = _option(OUTPUT, "FILE", "options in TOML, under the same names")

    @property
    def pages(self) -> list[str]:
        return [path for path in self.output if path.lower().endswith((".html", ".htm"))]

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = {option.name: getattr(self, option.name) for option in fields(self)}
        return {name: value for name, value in values.items() if not _is_default(name, value)}


# fmt: on

DECLARED = {option.name: option for option in fields(Options)}
# These say where a finished report goes and how it looks, so they also apply to a saved one.
DELIVERY = {"output", "print", "title", "note", "templates", "open", "config", "log", "log_to", "tracking_uri"}


def _is_default(name: str, value: object) -> bool:
    default = DECLARED[name].default
    return value is None if default is None else value == default


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_options(given: Mapping[str, Any]) -> Options:
    """Check and convert options, which win over those of the file that `config` names. Rules add up."""
    given = {name: value for name, value in given.items() if value is not None}
    team: dict[str, Any] = {}
    if "config" in given:
        team = _parsed(_read_config(Path(given["config"])))
    own = _parsed(given)
    rules = tuple(dict.fromkeys(team.get("require", ()) + own.get("require", ())))
    options = replace(Options(**team | own), require=rules)
    for name in ("filter", "max_runs"):
        if name in options.given() and options.experiment is None:
            raise EvalReportError(f"{flag_of(name)} needs --experiment.")
    return options


def _parsed(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _parse(name, value) for name, value in given.items()}


def _parse(name: str, value: Any) -> Any:
    if name not in DECLARED:
        hint = f" {ARRAYS_HINT}" if name.startswith("y_") else nearest(name, DECLARED)
        raise EvalReportError(f"There is no option {quoted(name)}.{hint}")
    parse = DECLARED[name].metadata["parse"]
    try:
        if DECLARED[name].default != ():
            return parse(value)
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        return tuple(map(parse, value if isinstance(value, Iterable) and not isinstance(value, str) else [value]))
    except ValueError as expected:
        shown = value[-1] if isinstance(value, list) and len(value) == 1 else value
        called = flag_of(name) if DECLARED[name].metadata["group"] else name
        raise EvalReportError(f"{called} takes {expected}, not {quoted(shown)}.") from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise EvalReportError(f"{path}: {error.strerror}. Check the path given to --config.") from None
    except ValueError as error:
        raise EvalReportError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    settings = {name.replace("-", "_"): value for name, value in settings.items()}
    for name in settings.keys() - DECLARED.keys():
        raise EvalReportError(f"{path}: there is no option {quoted(name)}.{nearest(name, DECLARED)}")
    return settings
