from urllib.parse import quote_plus

import pytest

import evalreport
from evalreport.common.redaction import is_secret_name, redact, safe_to_send, safe_uri
from tests.helpers import write

ODBC = "mssql+pyodbc:///?odbc_connect=" + quote_plus("SERVER=db;UID=me@corp;PWD=hunter/2")


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("postgresql://me:x@db/main?password=y", "postgresql://db/main"),
        ("postgresql://me:two words@db/main", "postgresql://db/main"),
        ("see https://me:x@host/a and s3://b/c?X-Amz-Signature=y too", "see https://host/a and s3://b/c too"),
        ("with url: /data/x?X-Goog-Sig1=y (refused)", "with url: …/x (refused)"),
        ("{'depth': 3, 'api_key': 'x y'}", "{'depth': 3, 'api_key': ***}"),
        ('params.`db_password` = "x y"', "params.`db_password` = ***"),
        ("train.py --password x --lr 3 --api-key y", "train.py --password *** --lr 3 --api-key ***"),
        ("['train.py', '--token', 'x']", "['train.py', '--token', ***]"),
        ("/home/me/my data/train.csv", "…/train.csv"),
        ("C:\\Users\\me\\train.csv", "…/train.csv"),
        ("cache:/home/me/train", "cache:…/train"),
        ("s3://bucket/v2/train.csv", "s3://bucket/v2/train.csv"),
        ("Is it better? yes; max_tokens=5", "Is it better? yes; max_tokens=5"),
    ],
)
def test_credentials_and_folders_are_not_sent(text, sent):
    assert safe_to_send(text) == sent


@pytest.mark.parametrize(
    ("uri", "safe"),
    [
        ("mlruns", "mlruns"),
        ("http://me:p@ss@host:5000/mlflow?token=x", "http://host:5000/mlflow"),
        ("postgresql://db/main?password=p@ss", "postgresql://***"),
        ("postgresql://me:why?@db/main", "postgresql://***"),
        ("postgresql://me:a://b@db/main", "postgresql://db/main"),
        ("sqlserver://db;password=x", "sqlserver://db"),
        (ODBC, "mssql+pyodbc:///"),
    ],
)
def test_a_uri_keeps_only_its_place(uri, safe):
    assert safe_uri(uri) == safe


@pytest.mark.parametrize(
    ("uri", "quoted"),
    [
        (ODBC, "hunter/2"),
        ("mysql://me:hunter%2F2@db/main", "hunter/2"),
        ("mysql://me:hunter%2F2@db/main", "hunter%2F2"),
        ("mysql://db/main?charset=refused&password=Hunt", "Hunt"),
        ("mysql://Me:Hunt@db/main", "Hunt"),
    ],
)
def test_a_password_that_a_driver_quotes_is_masked(uri, quoted):
    assert redact(f"{quoted} was refused", uri) == "*** was refused"


def test_a_uri_is_cleaned_whole_where_it_is_quoted():
    uri = "mysql://me:a b@db/main"
    assert redact(f"no {uri} here, a b", uri) == "no mysql://db/main here, a b"


@pytest.mark.parametrize("name", ["MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "DATABRICKS_TOKEN"])
def test_the_environment_s_credentials_are_masked(name, monkeypatch):
    monkeypatch.setenv(name, "hunter2")
    assert redact("XXXX hunter2 was refused") == "XXXX *** was refused"


def test_names_that_mean_a_secret():
    secret = ["db_password", "HF_TOKEN", "awsSecretAccessKey", "dbPass", "basicAuth", "openai_key_1", "APIKEY", "pin"]
    plain = ["author", "monkey", "max_tokens", "tokenizer", "pad_token_id", "bypass", "keyword", "spin"]
    assert list(filter(is_secret_name, secret + plain)) == secret


def test_a_run_named_by_its_path_leaves_no_path_in_the_report(tmp_path):
    old, new = (str(tmp_path / write("y_true,y_score / 1,0.9 / 0,0.2", name)) for name in ("old.csv", "new.csv"))
    report = evalreport.evaluate(old, new, reference=old, candidate=new, threshold={new: 0.3})
    assert report.results.options["--threshold"] == "…/new.csv=0.3"
    assert tmp_path.name not in report.to_json()
