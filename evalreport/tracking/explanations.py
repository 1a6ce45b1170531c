"""What MLflow, its stores and their drivers raise, as one plain message with a remedy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from evalreport.common.redaction import redact, safe_uri
from evalreport.errors import EvalReportError

_SIGN_IN = "Set MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
# Where the package to install is not named like its module.
_PACKAGES = {
    "azure": "azure-storage-blob azure-identity",
    "botocore": "boto3",
    "google": "google-cloud-storage",
    "MySQLdb": "mysqlclient",
    "psycopg": "psycopg[binary]",
    "psycopg2": "psycopg2-binary",
}


def is_missing(error: Exception) -> bool:
    return getattr(error, "error_code", "") in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


def is_denied(error: Exception) -> bool:
    return _has(error, "PERMISSION_DENIED", 403) or isinstance(error, PermissionError) or "AccessDenied" in str(error)


def is_unknown_endpoint(error: Exception) -> bool:
    return _has(error, "ENDPOINT_NOT_FOUND", 404)


def _has(error: Exception, code: str, status: int) -> bool:
    """MLflow gives a response's status as a code, as the response, or only in words."""
    return (
        getattr(error, "error_code", "") == code
        or getattr(getattr(error, "response", None), "status_code", None) == status
        or bool(re.search(rf"error code {status}|{status} Client Error|too many {status} ", str(error)))
    )


@contextmanager
def missing_as(message: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_missing(error):
            raise EvalReportError(message) from None
        raise


@contextmanager
def explaining(uri: str) -> Iterator[None]:
    try:
        yield
    except (EvalReportError, MemoryError):
        raise
    except Exception as error:  # each store, proxy and cloud client has errors of its own
        raise EvalReportError(explained(error, uri)) from None


def explained(error: Exception, uri: str) -> str:
    where, text = f"MLflow at {safe_uri(uri)}", str(error)
    if module := re.search(r"No module named '(\w+)", text):
        packages = _PACKAGES.get(module[1], module[1])
        return f"{where} needs the module {module[1]}, which is not installed. Run `pip install {packages}`."
    if _has(error, "UNAUTHENTICATED", 401):
        return f"{where} asks for credentials, or refused those given (401). {_SIGN_IN}"
    if _has(error, "PERMISSION_DENIED", 403):
        return f"{where} denied permission (403). Ask for access, or use other credentials. {_SIGN_IN}"
    if is_unknown_endpoint(error):
        return f"{where} answered 404: there is no MLflow API at that address. Check --tracking-uri."
    if _has(error, "REQUEST_LIMIT_EXCEEDED", 429):
        return f"{where} is limiting requests (429). Try again later, or raise MLFLOW_HTTP_REQUEST_MAX_RETRIES."
    if "not in a valid JSON format" in text or "<html" in text.lower():
        return f"{where} answered with a web page, such as a login page. Check --tracking-uri. {_SIGN_IN}"
    if text.startswith("INTERNAL_ERROR: Response:"):  # MLflow drops the status of JSON that is not its own
        return f"{where} was answered by something else, such as a proxy that asks for credentials. {_SIGN_IN}"
    if any(sign in text for sign in ("Connection", "timed out", "Max retries")) and "too many" not in text:
        return f"{where} cannot be reached, or stopped answering. Check that it is running, and check --tracking-uri."
    return f"{where} failed: {' '.join(redact(text, uri).split())[:400]}"
