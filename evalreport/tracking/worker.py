"""The process in which models run, so that one that crashes, hangs, prints or patches a library harms nothing else."""

import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread
from typing import IO, Any

from evalreport.errors import EvalReportError
from evalreport.tracking.features import Features
from evalreport.tracking.waiting import within


@dataclass(frozen=True)
class Output:
    columns: dict[str, Any]  # Arrow arrays
    seconds_per_row: float
    notes: list[str]


class ModelError(Exception):
    """Its text says why a model gave no output, and may end with a remedy."""

    def __init__(self, cause: str, has_remedy: bool = False) -> None:
        super().__init__(cause, has_remedy)
        self.cause, self.has_remedy = cause, has_remedy


class Worker:
    """Starts at once, so that it imports MLflow while its parent does."""

    def __init__(self) -> None:
        # A model's classes are found where the caller finds its modules, or else in the working folder.
        paths = os.pathsep.join(os.path.abspath(path) for path in [*sys.path, "."])  # noqa: PTH100
        command = [sys.executable, "-Pc", f"from {__name__} import serve; serve({os.getpid()})"]
        environment = os.environ | {"PYTHONPATH": paths, "MLFLOW_ALLOW_FILE_STORE": "true"}
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
        self.is_used = False

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def predict(self, folder: str, features: Features, tracking_uri: str, title: str, seconds: float) -> Output:
        request = (folder, None if self.is_used else features, tracking_uri)
        self.is_used = True
        late = ModelError(
            f"it had not finished after {seconds:,.0f} s. If it needs longer, raise --model-timeout", True
        )
        try:
            answer = within(seconds, title, lambda: self._exchange(request), late)
        except ModelError:
            self.end()
            raise
        if isinstance(answer, ModelError):
            raise answer
        return answer

    def _exchange(self, request: object) -> Output | ModelError:
        assert self.process.stdin and self.process.stdout
        try:
            _send(request, self.process.stdin)
            answer: Output | ModelError = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = self.process.wait()
            how = f"by signal {-status}, as when memory runs out" if status < 0 else f"with status {status}"
            raise ModelError(f"its process ended {how}") from None
        return answer

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe.raw.close()  # type: ignore[union-attr]  # its buffer may be locked by a call that we gave up on


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _end_with(parent: int) -> None:
    """A parent that is killed, as when a CI job is cancelled, cannot stop a model that hangs."""
    while os.getppid() == parent or os.name == "nt":  # Windows never changes it, and may put a launcher between
        time.sleep(1)
    os._exit(1)


def serve(parent: int) -> None:
    """The worker's own entry point."""
    Thread(target=_end_with, args=[parent], daemon=True).start()
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # what a model reads or prints must not touch the pipes
        os.dup2(nowhere, stream)

    import mlflow

    from evalreport.tracking.inputs import Frames
    from evalreport.tracking.predict import predict

    mlflow.tracing.disable()  # a traced model would write to the store
    while True:
        folder, features, tracking_uri = pickle.load(requests)
        if features:
            mlflow.set_tracking_uri(tracking_uri)  # for a model that loads others
            frames = Frames.of(features)
        try:
            _send(predict(folder, frames), answers)
        except EvalReportError as error:
            _send(ModelError(str(error), has_remedy=True), answers)
        except Exception as error:
            # MLflow quotes the rows that do not fit a signature before it says why.
            reason = str(error).rpartition("'. Error: ")[2].strip().partition("\n")[0].rstrip(".")
            _send(ModelError(f"{type(error).__name__}: {reason[:300]}"), answers)
