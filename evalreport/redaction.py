"""Keeping credentials and absolute paths out of reports and messages."""

import os
import re

MASK = "***"

_SECRET_NAME = re.compile(
    r"(?i)pass(word|wd|phrase)|(?<![a-z])(pass|pwd|auth|dsn|sig|pat)(?![a-z])|secret|credential|authorization|bearer|cookie"
    r"|token(?!s|i[sz]|_(id|count|len|limit|pattern|type))|(api|access|private|account|license|ssh|signing|encryption).?key"
    r"|[\W_]key$|^key$|connection.?str|webhook"
)
_SECRET_VALUE = re.compile(
    r"\b(sk-|sk_live_|hf_|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|dapi|AKIA|ASIA|AIza|eyJ)[\w.\-]{12,}|-----BEGIN|(?i:bearer)\s+\S"
)
_SETTING = re.compile(r"""([\w.-]+)(['"]?\s*[=:]\s*)('[^']*'|"[^"]*"|(?!//)[^\s,;&)}'"]+)""")
_ABSOLUTE_PATH = re.compile(r"""(?<![\w./:~-])(?:(?:file|sqlite):/+|[A-Za-z]:[\\/]|\\\\|~?/)(?:[^\\/'",;\n]+[\\/]+)+""")


def redact(text: str) -> str:
    """Without the credentials of any URI, or those in MLflow's environment variables."""
    for name in ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "DATABRICKS_TOKEN"):
        if len(secret := os.environ.get(name, "")) >= 4:
            text = text.replace(secret, MASK)
    text = re.sub(r"(?<=://)\S*@", "", text)
    return _SETTING.sub(lambda match: match[1] + match[2] + (MASK if _SECRET_NAME.search(match[1]) else match[3]), text)


def safe_parameter(name: str, value: str) -> str:
    """Masked if it looks secret; a path keeps only its last part."""
    if _SECRET_NAME.search(name) or _SECRET_VALUE.search(value):
        return MASK
    return _ABSOLUTE_PATH.sub("…/", redact(value))[:200]
