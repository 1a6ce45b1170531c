import pytest

import evalreport
from evalreport.common.redaction import safe_parameter
from tests.helpers import write


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("db_password", "x", "***"),
        ("HF_TOKEN", "x", "***"),
        ("awsSecretAccessKey", "x", "***"),
        ("note", "sk-abcdefghijklmnopqrstuv", "***"),
        ("data", "postgresql://me:x@db/main?password=y", "postgresql://db/main?password=***"),
        ("settings", "{'depth': 3, 'api_key': 'x'}", "{'depth': 3, 'api_key': ***}"),
        ("data", "/home/me/my data/train.csv", "…/train.csv"),
        ("data", "C:\\Users\\me\\train.csv", "…/train.csv"),
        ("data", "s3://bucket/v2/train.csv", "s3://bucket/v2/train.csv"),
        *((name, "x", "***") for name in ("dbPass", "basicAuth", "wandbKey", "db_pw", "creds")),
        ("command", "train.py --password x --lr 3 --api-key y", "train.py --password *** --lr 3 --api-key ***"),
        ("argv", "['train.py', '--token', 'x']", "['train.py', '--token', ***]"),
        ("notify", "https://hooks.slack.com/services/T/B/x", "***"),
        ("data", "jdbc:oracle:thin:scott/x@host", "***"),
        ("data", "cache:/home/me/train", "cache:…/train"),
        ("author", "monkey", "monkey"),
        ("max_tokens", "512", "512"),
        ("tokenizer", "org/bert", "org/bert"),
    ],
)
def test_secret_looking_parameters_are_masked(name, value, shown):
    assert safe_parameter(name, value) == shown


def test_a_run_named_by_its_path_leaves_no_path_in_the_report(tmp_path):
    old, new = (str(tmp_path / write("y_true,y_score / 1,0.9 / 0,0.2", name)) for name in ("old.csv", "new.csv"))
    report = evalreport.evaluate(old, new, reference=old, candidate=new, threshold={new: 0.3})
    assert report.results.options["--threshold"] == "…/new.csv=0.3"
    assert tmp_path.name not in report.to_json()
