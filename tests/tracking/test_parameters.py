import random
import string

import pytest

from evalreport.tracking.parameters import is_harmless, shown_parameters

SHOWN = {
    "depth": "3", "C": "1000000.0", "foo": "-0.00012345678", "bar": "1E-05", "count": "12345", "budget": "25000000",
    "random_state": "4294967295", "kernel": "poly", "solver": "liblinear", "max_features": "sqrt", "shuffle": "False",
    "unusual": "adam", "blank": "", "clf__class_weight": "balanced", "class_weight": "{0: 1, 1: 5.5}",
    "hidden_layer_sizes": "(100, 50)", "features": "['age', 'income']", "objective": "binary:logistic",
    "modelName": "meta-llama/Llama-3.1-8B-Instruct", "estimator": "HistGradientBoostingClassifier",
    "scaler": "StandardScaler()", "model": "random forest", "max_tokens": "512", "layer_1": "sigmoid",
    "LOSS": "binary_crossentropy", "llm": "claude-3-5-sonnet-20241022", "method": "SMOTEN", "mode": "regularization",
    "variant": "a-b-c-d-e-f-g-h-i", "dataset": "abcdefghij-abcdefghij-abcdefghij-abcdefg", "loss": "squared",
    "best": "123456.78",
}  # fmt: skip
HIDDEN = [
    ("header", "Authorization: Basic eDp5"),
    ("data", "https://bucket.example/x?X-Amz-Signature=abc"),
    ("fetch", "curl -u bob:pw x"),
    ("backend", "bob:pw@tcp(db:3306)/x"),
    ("backend", "bob:pw"),
    ("x", "b:pw"),
    ("x", "reg:secret"),
    ("openai_key_1", "abc"),
    ("db_password", "1234"),
    ("user_name", "bob"),
    *((f"{word}_name", "bob") for word in ("account", "login", "host", "email", "phone", "card", "wallet")),
    ("kennwort", "geheim"),
    ("kennwort", "admin"),
    ("kennwort", "483920123"),
    ("code", "483921"),
    ("seed", "48392012345"),
    ("seed_phrase", "correct horse"),
    ("model", "correct horse battery"),
    ("model", "sk-abcdefghijklmno"),
    ("model", "ABCDEFG"),
    ("model", "s3cr3t"),
    ("model", "x123456789"),
    ("model", "a-b-c-d-e-f-g-h-i-j"),
    ("model", "abcdefghij-abcdefghij-abcdefghij-abcdefgh"),
    ("model", "пароль-один"),
    ("model", "/home/me"),
    ("features", "['age', 'bob:pw']"),
    ("config", "{'pw': 'abc'}"),
    ("headers", "['pw: abc']"),
    ("codes", "{1: 483921}"),
    ("argv", "['--pw', 'abc']"),
]


@pytest.mark.parametrize(("name", "value"), SHOWN.items())
def test_settings_are_shown(name, value):
    assert is_harmless(name, value)


@pytest.mark.parametrize(("name", "value"), HIDDEN)
def test_all_else_is_hidden(name, value):
    assert not is_harmless(name, value)


@pytest.mark.parametrize("alphabet", [string.ascii_letters + string.digits, string.hexdigits[:16]])
def test_random_keys_are_hidden_even_under_a_harmless_name(alphabet):
    rng = random.Random(0)
    assert not any(is_harmless("model", "".join(rng.choices(alphabet, k=32))) for _ in range(2000))


def test_hidden_values_are_told_apart_and_can_be_asked_for():
    runs = [{"token": token, "prompt": prompt} for token, prompt in (("b", "Be brief."), ("a", "Hi!"), ("b", "Hi!"))]
    assert [list(run.items()) for run in shown_parameters(runs, ())] == [
        [("prompt", "hidden 1"), ("token", "hidden 1")],
        [("prompt", "hidden 2"), ("token", "hidden 2")],
        [("prompt", "hidden 2"), ("token", "hidden 1")],
    ]
    assert shown_parameters(runs, ["prompt"])[0] == {"prompt": "Be brief.", "token": "hidden 1"}
