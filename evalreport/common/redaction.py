"""Keeping credentials and absolute paths out of reports and messages."""

import os
import re

MASK = "***"

_SECRET_NAME = re.compile(
    r"""(?ix) pass(word|wd|phrase) | secret | credential | authorization | bearer | cookie | webhook | connection.?str
    | (?<![a-z])(pass|pwd?|auth|creds?|dsn|sig|pat)(?![a-z])
    | token(?!s|i[sz]|_(id|count|len|limit|pattern|type))
    | (api|access|private|account|license|ssh|signing|encryption).?key | (?<![a-z])key$
    """
)
_SECRET_VALUE = re.compile(
    r"""(?x) \b(sk-|sk_live_|hf_|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|dapi|AKIA|ASIA|AIza|eyJ)[\w.\-]{12,}
    | -----BEGIN | (?i:bearer)\s+\S
    | //hooks\. | /webhooks?/            # the address is the secret
    | :\w+/[^\s/@]+@ | \bmysql\b.*\s-p\S  # Oracle's user/password@host, and MySQL's -pPASSWORD
    """
)
_VALUE = r"""('[^']*'|"[^"]*"|(?!//|--)[^\s,;&)}'"]+)"""
_SETTINGS = re.compile(rf"""([\w.-]+)(['"]?\s*[=:]\s*){_VALUE}"""), re.compile(rf"""(--[\w-]+)(['"]?,?\s+){_VALUE}""")
_ABSOLUTE_PATH = re.compile(
    r"""(?<![\w./~-])(?:(?:file|sqlite):/+|[A-Za-z]:[\\/]|\\\\|~?/(?!/))(?:[^\\/'",;\n]+[\\/]+)+"""
)


def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def redact(text: str) -> str:
    """Without the credentials of any URI or setting, or those in MLflow's environment variables."""
    for name in ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "DATABRICKS_TOKEN"):
        if len(secret := os.environ.get(name, "")) >= 4:
            text = text.replace(secret, MASK)
    text = re.sub(r"(?<=://)\S*@", "", text)
    for setting in _SETTINGS:
        text = setting.sub(lambda match: match[1] + match[2] + (MASK if _is_secret(match[1]) else match[3]), text)
    return text


def safe_to_send(text: str) -> str:
    """Redacted, and with only the last part of each absolute path."""
    return _ABSOLUTE_PATH.sub("…/", redact(text))


def safe_parameter(name: str, value: str) -> str:
    return MASK if _is_secret(name) or _SECRET_VALUE.search(value) else safe_to_send(value)[:200]
