"""The command. Heavy modules are imported only once there is work to do."""

import argparse
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, NoReturn

from evalreport.errors import EvalReportError, nearest
from evalreport.options import DECLARED, Options, flag_of, parse_options
from evalreport.tracking.addresses import is_address
from evalreport.version import VERSION

if TYPE_CHECKING:
    from evalreport.report import Report

DONE, BAD_INPUT, GATE_FAILED, INTERRUPTED = 0, 2, 3, 130
DEFAULT_OUTPUT = "evalreport.html"

INTRODUCTION = """\
Which model to ship, whether its lead is more than noise, and where it fails.

examples:
  evalreport sample_runs/fraud --slice region
  evalreport old.csv new.csv --reference old -o report.html -o report.md
  evalreport --experiment fraud --data test.parquet --truth is_fraud --log
  evalreport runs:/PROD runs:/NEW --require 'f1>reference'

A SOURCE is a file, a folder, runs:/RUN_ID[/ARTIFACT], models:/NAME@ALIAS,
models:/NAME/VERSION, or one saved report to render again.
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise EvalReportError(f"{message}. See evalreport --help.")


def _parser() -> _Parser:
    parser = _Parser(
        prog="evalreport",
        usage="evalreport [SOURCE ...] [options]",
        description=INTRODUCTION,
        epilog="exit status: 0 done; 2 the input or an option needs fixing; 3 a --require rule failed",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,  # so that it comes last
    )
    parser.add_argument("sources", nargs="*", help=argparse.SUPPRESS)
    titles = dict.fromkeys(option.metadata["group"] for option in DECLARED.values())
    groups = {title: parser.add_argument_group(title) for title in titles if title}
    for name, option in DECLARED.items():
        if group := groups.get(option.metadata["group"]):
            flags = ["-o"] * (name == "output") + [flag_of(name)]
            described = option.metadata["help"].replace("%", "%%")
            if option.default is False:
                group.add_argument(*flags, action="store_true", default=None, help=described)
            else:
                action = "append" if option.default == () else "store"
                group.add_argument(*flags, action=action, metavar=option.metadata["metavar"], help=described)
    about = parser.add_argument_group("about")
    about.add_argument("-h", "--help", action="help", help="show this help")
    about.add_argument("--version", action="version", version=f"evalreport {VERSION}", help="show the version")
    return parser


def main(arguments: Sequence[str]) -> int:
    try:
        parsed, unknown = _parser().parse_known_intermixed_args(arguments or ["--help"])
        if unknown:
            hint = nearest(unknown[0].partition("=")[0], map(flag_of, DECLARED))
            raise EvalReportError(f"There is no option {unknown[0].partition('=')[0]}.{hint} See evalreport --help.")
        given = vars(parsed)
        return _report(given.pop("sources"), _with_default_output(parse_options(given)))
    except EvalReportError as error:
        _say(f"evalreport: {error}")
        return BAD_INPUT
    except MemoryError:
        _say("evalreport: out of memory. Evaluate fewer runs at a time, or use a larger machine.")
        return BAD_INPUT
    except KeyboardInterrupt:
        _say("evalreport: interrupted.")
        return INTERRUPTED


def _with_default_output(options: Options) -> Options:
    goes_elsewhere = options.output or options.log or options.log_to or options.print in ("markdown", "json")
    needs_page = not options.pages if options.open else not goes_elsewhere
    return replace(options, output=(*options.output, DEFAULT_OUTPUT)) if needs_page else options


def _report(sources: list[str], options: Options) -> int:
    from evalreport.api import build_report
    from evalreport.render.terminal import showing_progress
    from evalreport.report import check_outputs

    check_outputs(options.output)
    if options.pages and not options.experiment and not any(map(is_address, sources)):
        # matplotlib takes long to import, and can do so while NumPy and Arrow work outside the interpreter.
        Thread(target=import_module, args=["evalreport.render.figures"], daemon=True).start()
    with showing_progress():
        report = build_report(sources, options)
        report.save(*options.output)

    for name in report.results.skipped:
        _say(f"Skipped {name}: it holds no predictions.")
    report.print(options.print or "summary")
    sys.stdout.flush()
    for path in options.output:
        _say(f"Wrote {path}")
    if options.log or options.log_to:
        _say(f"Logged to {_log(report)}")
    if options.open:
        report.open_page()
    for outcome in report.results.rules:
        if not outcome.passed:
            _say(f"Rule failed: {outcome.rule}. {outcome.message}")
    return DONE if report.passed else GATE_FAILED


def _log(report: "Report") -> str:
    try:
        return report.log()
    except EvalReportError as error:
        if not report.options.output:
            report.save(DEFAULT_OUTPUT)
        raise EvalReportError(
            f"{error} The report is saved as {(*report.options.output, DEFAULT_OUTPUT)[0]}."
        ) from None


def _say(message: str) -> None:
    print("".join(char if char.isprintable() or char == "\n" else " " for char in message), file=sys.stderr)


def run() -> NoReturn:
    """The process's entry point. Only here may the environment and the interpreter be tuned."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # what it has to say reaches the user as our messages
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused, and its idle threads spin while we import
    gc.disable()  # a short process, most of whose objects are modules
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    logging.captureWarnings(True)  # those of libraries are for their callers, not for our users
    messages = logging.getLogger("evalreport")
    messages.addHandler(logging.StreamHandler())
    messages.setLevel(logging.WARNING if sys.stderr.isatty() else logging.INFO)  # a terminal has the progress bar
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:  # stdout is a closed pipe or a full disk
        _say(f"evalreport: {error.strerror}.")
        status = BAD_INPUT
    # Taking the modules apart would cost a tenth of a small report, and wait for threads that Ctrl-C abandoned.
    os._exit(status)
