"""Keeping credentials and absolute paths out of reports and messages."""

import os
import re
from urllib.parse import unquote_plus

MASK = "***"
_SHORTEST_SECRET = 4  # masking anything shorter wherever it occurs would garble the text around it

_SECRET_NAME = re.compile(
    r"""(?ix) pass(word|wd|phrase|code) | secret | credential | authorization | bearer | cookie | webhook
    | connection.?str | (?<![a-z])(pass|pwd?|auth|creds?|dsn|sig|signature|pat|pin|otp|keys?)(?![a-z])
    | token(?!s|i[sz]|_(id|count|len|limit|pattern|type))
    | (api|access|private|account|license|ssh|signing|encryption)key
    """
)
_VALUE = r"""('[^']*'|"[^"]*"|(?!//|--)[^\s,;&)}'"]+)"""
_SETTINGS = re.compile(rf"""([\w.-]+)(['"`]?\s*[=:]\s*){_VALUE}"""), re.compile(rf"""(--[\w-]+)(['"]?,?\s+){_VALUE}""")
_ABSOLUTE_PATH = re.compile(
    r"""(?<![\w./~-])(?:(?:file|sqlite):/+|[A-Za-z]:[\\/]|\\\\|~?/(?!/))(?:[^\\/'",;\n]+[\\/]+)+"""
)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def safe_uri(uri: str) -> str:
    """Without its user, password and query: a query may hold a signature, or a whole ODBC connection string."""
    scheme, separator, rest = uri.partition("://")
    if not separator:
        return uri
    user, _, place = rest.rpartition("@")
    if "?" in user:  # the @ may be part of the query, or the ? part of the password
        return f"{scheme}://{MASK}"
    return f"{scheme}://{re.split('[?;]', place)[0]}"


def redact(text: str, uri: str = "") -> str:
    """Without the credentials of any URI or setting, and wherever they occur, those of `uri` and the environment."""
    names = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "DATABRICKS_TOKEN")
    text = text.replace(uri, safe_uri(uri))
    for secret in [*(os.environ.get(name, "") for name in names), *_secrets_in(uri)]:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    text = re.sub(r"://\S+", lambda match: safe_uri(match[0]), text)
    text = re.sub(r"(?<=\w)\?\w[\w.-]*=\S*", "", text)  # HTTP clients quote a path and its query without the host
    for setting in _SETTINGS:
        text = setting.sub(lambda match: match[1] + match[2] + (MASK if is_secret_name(match[1]) else match[3]), text)
    return text


def _secrets_in(uri: str) -> list[str]:
    """As written and as decoded, since a driver may quote either."""
    secrets: list[str] = []
    for form in (uri, unquote_plus(uri)):
        secrets += re.findall(r"://[^:/]*:(.+)@", form)
        secrets += [value for name, value in re.findall(r"(?=[?&;=](\w+)=([^&;]+))", form) if is_secret_name(name)]
    return secrets


def safe_to_send(text: str) -> str:
    """Redacted, and with only the last part of each absolute path."""
    is_one_uri = re.match(r"[\w+]+://", text)  # whose password may hold spaces
    return _ABSOLUTE_PATH.sub("…/", redact(text, text if is_one_uri else ""))
