"""Listing and downloading the files of a run or a model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from evalreport.tracking.addresses import ARTIFACT_FOLDER
from evalreport.tracking.session import Session

_DEEPEST = 5  # each folder costs a request, and predictions and models lie near the top


@dataclass(frozen=True)
class Place:
    """A folder or file among the artifacts at a location. An empty path is all of them."""

    location: str
    path: str = ""

    def sizes(self, mlflow: Session, wanted: str = "") -> dict[str, int]:
        """Its files, by their paths within the location. With `wanted`, only folders on the way there are opened."""
        repository = mlflow.repository(self.location)

        def is_worth_opening(folder: PurePosixPath) -> bool:
            if wanted:
                return folder.is_relative_to(wanted) or PurePosixPath(wanted).is_relative_to(folder)
            return str(folder) != ARTIFACT_FOLDER and sum("=" not in part for part in folder.parts) < _DEEPEST

        def walk(folder: str) -> Iterator[tuple[str, int]]:
            for entry in repository.list_artifacts(folder or None):
                if not entry.is_dir:
                    yield entry.path, entry.file_size or 0
                elif is_worth_opening(PurePosixPath(entry.path)):
                    yield from walk(entry.path)

        return dict(walk(self.path))

    def download(self, mlflow: Session, size: int, parent: Path) -> Path:
        # Runs use the same file names, so each download needs a folder of its own.
        return Path(mlflow.repository(self.location, size).download_artifacts(self.path, mkdtemp(dir=parent)))


def is_within(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)


def model_folders(sizes: Mapping[str, int]) -> list[str]:
    """The outermost folders that hold a model, as MLflow 2 keeps them among a run's artifacts."""
    found = [path.removesuffix("/MLmodel") for path in sizes if path.endswith("/MLmodel")]
    return [folder for folder in found if not any(folder.startswith(f"{other}/") for other in found)]
