"""What tools and people call things. Names are compared without case, spaces or punctuation."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(name_key, text.split()))


TRUTH = _words(
    "y_true truth ground_truth actual actuals obs observed true true_label true_labels true_class true_value "
    "actual_label actual_class actual_value y_test y_actual y_obs gold gold_label label_ids"
)
# These mean the truth unless something else does; some tools call their prediction `label`.
LOOSE_TRUTH = _words("target targets label labels y class outcome")
RELEVANCE = _words("relevance rel relevant is_relevant relevance_label relevance_grade")  # the truth of a ranking
QUERY = _words("query_id qid search_id srch_id query")
PREDICTION = _words(
    "y_pred y_hat y_predicted pred preds predict predicted prediction predictions outputs pred_label pred_class "
    "prediction_label predicted_label predicted_labels predicted_class predicted_value"
)
SCORE = _words(
    "y_score y_scores score scores y_prob y_proba y_pred_proba y_pred_prob prob probs proba probas probability "
    "probabilities pred_proba pred_prob predict_proba predicted_probability"
)
MARGIN = _words("logit logits margin decision_function raw_prediction")  # used where no SCORE stands beside them
LOOSE_SCORE = _words("score scores margin")  # features are called so too
CONFIDENCE = _words(
    "confidence prediction_score confidence_score confidences conf prediction_confidence pred_confidence "
    "predicted_confidence pred_conf max_prob max_proba max_probability"
)
UNMISTAKABLE = _words("y_true y_pred y_score")  # these win over others of their role
ID = _words(".row row_index id row_id sample_id uid")  # the first wins: tidymodels' `id` names the fold
WEIGHT = _words("sample_weight sample_weights")

# Left without a role, a column with such a word in its name is worth a mention.
MEANINGFUL = re.compile(r"^y?(pred|true|truth|logit)|prob(a|s?$|abilit)|confidence|scores?$|pred(iction|icted)?$")

# A class's column is its label, alone or joined to one of these, before or after it.
CLASS_AFFIXES = _words(
    "p prob probs proba probability probabilities pred prediction predicted prediction_score score scores y_score "
    "y_prob y_proba y_pred y_pred_proba pred_proba pred_prob predict_proba predicted_probability class prob_class "
    "proba_class logit logits"
)
# mljar names its one score after both classes.
SCORE_PATTERN = re.compile(r"prediction_0_for_(?P<negative>.+)_1_for_(?P<positive>.+)")
# A prediction may be named after its truth, as in `price_pred`.
PREDICTION_AFFIXES = _words("pred predicted prediction hat")

# Enough to tell a table of predictions with unusual names from one of features or of `f1_score`s.
SOUNDS_LIKE_OUTPUT = re.compile(
    r"^y?(pred|prob|scores?$|score\d|logit|confidence|hat|outputs)|(pred|prediction|proba?)$"
)

TRUTH_OF_A_LABEL = re.compile(r"(?i)^(y_)?(true|truth|actual|gold)[\W_]|[\W_](true|truth|actual|gold)$")

# (negative, positive). `false` and `true` are read as 0 and 1.
USUAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("n", "y"), ("negative", "positive"), ("neg", "pos"))

KNOWN_NAMES = frozenset(TRUTH + LOOSE_TRUTH + PREDICTION + SCORE + MARGIN + CONFIDENCE + ID) - {"true", "y"}
