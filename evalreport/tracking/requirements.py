"""How the packages that a model was logged with differ from those installed."""

from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

_BUILDS = ("", "-cpu", "-binary")  # xgboost-cpu provides xgboost


def unmet(model_folder: Path) -> dict[str, str]:
    """Each requirement that is not met, with the version that is installed, or an empty string."""
    file = model_folder / "requirements.txt"
    found = {}
    for line in file.read_text("utf-8", errors="replace").splitlines() if file.is_file() else ():
        try:
            required = Requirement(line)
        except InvalidRequirement:  # a comment, an option of pip or a path
            continue
        # MLflow reads its older models, and a link may hold credentials.
        is_exempt = canonicalize_name(required.name).startswith("mlflow") or required.url
        if is_exempt or (required.marker and not required.marker.evaluate()):
            continue
        installed = _installed(required.name)
        if not installed or not required.specifier.contains(installed, prereleases=True):
            found[f"{required.name}{required.specifier}"] = installed
    return found


def described(unmet: dict[str, str]) -> str:
    differences = [f"{wanted} ({f'here {has}' if has else 'not installed'})" for wanted, has in unmet.items()]
    return f"It was logged with {', '.join(differences)}."


def _installed(name: str) -> str:
    return next((each.version for build in _BUILDS for each in metadata.distributions(name=name + build)), "")
