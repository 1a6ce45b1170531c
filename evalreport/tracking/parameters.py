"""Which parameters a report shows. People log secrets in every form, so only what is plainly harmless is shown."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from evalreport.common.redaction import is_secret_name

# The words that end the names of a model's settings: those of scikit-learn, the boosters, PyTorch and transformers.
_SETTING_WORDS = """
    activation algo algorithm alpha approach arch architecture augment augmentation average backbone backend base
    batch beta bin booster boosting bootstrap calibration candidate chunker class classifier clf config constraint
    country criterion cv data dataset decay depth device dim distance distribution dropout dtype embedder embedding
    encoder encoding engine epoch eps epsilon estimator experiment family feature flavor flavour fn fold format
    framework func function gamma head imputation imputer init initializer iter iteration job judge kernel kind
    lambda lang language layer leaf learner leave len length level library link llm loss lr method metric mode model
    momentum name net network norm normalization normalizer objective opt optim optimiser optimizer padding penalty
    pipeline policy pooling precision preprocessing preprocessor preset provider quantization range rate ratio
    reduction region regressor regularization regularizer reranker retriever row sample sampler sampling scale scaler
    scaling schedule scheduler scheme scorer scoring seed selection selector set shape size solver split splitter
    stage state step strategy style target task temperature threshold token tokenizer tol transform transformer tree
    trial type unit variant vectorizer version weight weighting width window
"""
_SETTINGS = frozenset(_SETTING_WORDS.split())
_PERSONAL = frozenset(["user", "account", "login", "host", "email", "phone", "card", "wallet"])

_NUMBER = re.compile(r"[-+]?(?P<whole>\d+)(?P<fraction>\.\d+)?(e[-+]?\d+)?", re.IGNORECASE)
_CONSTANTS = frozenset(["true", "false", "none", "null", "nan", "inf", "auto", "default"])
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_XGBOOST_OBJECTIVE = re.compile(r"(binary|multi|reg|rank|count|survival):[a-z_]+")  # elsewhere a colon is user:password

# A code of six digits may be a password; a setting that long is a seed, a count, or round.
_MOST_DIGITS, _MOST_DIGITS_OF_SETTING = 5, 10
_MOST_LETTERS = 4  # under an unknown name: `adam` and `relu`, but no password that a service would accept
# `meta-llama/Llama-3.1-8B-Instruct` has 8 words, and `HistGradientBoostingClassifier` joins 4. Random keys have more.
_MOST_WORDS, _MOST_JOINED, _LONGEST_NAME = 9, 4, 40
_LONGEST_WORD, _LONGEST_ACRONYM, _LONGEST_NUMBER = 14, 6, 8


def shown_parameters(runs: Sequence[Mapping[str, str]], asked: Collection[str]) -> list[dict[str, str]]:
    """Hidden values are numbered as they first appear, which tells equal from different and gives nothing to guess."""
    numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def shown(name: str, value: str) -> str:
        if name in asked or is_harmless(name, value):
            return value
        return f"hidden {numbers[name].setdefault(value, len(numbers[name]) + 1)}"

    return [{name: shown(name, value) for name, value in sorted(run.items())} for run in runs]


def is_hidden(shown: str) -> bool:
    return bool(re.fullmatch(r"hidden \d+", shown))


def is_harmless(name: str, value: str) -> bool:
    """A number, a short word under the name of a setting, or a list of those."""
    words = [word.lower() for word in _WORD.findall(name) if word.isalpha()]
    if is_secret_name(name) or _PERSONAL.intersection(words):
        return False
    is_setting = any(word in _SETTINGS or word.removesuffix("s") in _SETTINGS for word in words[-1:])
    return all(_is_harmless_item(item, is_setting) for item in _items(value))


def _items(value: str) -> list[str]:
    if re.fullmatch(r"\{[-\d.:, ]*\}", value):  # such as class weights. Words in a mapping may name secrets.
        return re.findall(r"[-\d.]+", value)
    return re.findall(r"[^][(),'\s]+", value) if re.fullmatch(r"\[.*\]|\(.*\)", value) else [value]


def _is_harmless_item(item: str, is_setting: bool) -> bool:
    if number := _NUMBER.fullmatch(item):
        most = _MOST_DIGITS_OF_SETTING if is_setting else _MOST_DIGITS
        return bool(number["fraction"]) or len(number["whole"].rstrip("0")) <= most
    if item.lower() in _CONSTANTS or (len(item) <= _MOST_LETTERS and re.fullmatch(r"\w*", item)):
        return True
    return is_setting and bool(_XGBOOST_OBJECTIVE.fullmatch(item) or _reads_as_name(item.removesuffix("()")))


def _reads_as_name(text: str) -> bool:
    """Such as `resnet50`, `org/bert-base` or `RandomForestClassifier`; not a path, an address or a random string."""
    if len(text) > _LONGEST_NAME or not re.fullmatch(r"\w[\w.+-]*([/ ][\w.+-]+)?", text, re.ASCII):
        return False
    if any(len(_WORD.findall(joined)) > _MOST_JOINED for joined in re.split(r"[\W_]", text)):
        return False
    words = _WORD.findall(text)
    return len(words) <= _MOST_WORDS and all(len(word) <= _longest_like(word) for word in words)


def _longest_like(word: str) -> int:
    if word.isdigit():
        return _LONGEST_NUMBER
    return _LONGEST_ACRONYM if word.isupper() else _LONGEST_WORD
