"""The grammar of `--require` rules."""

import math
import operator
import re
from dataclasses import dataclass
from typing import Self

from evalreport.common.direction import Direction
from evalreport.errors import EvalReportError, nearest, quoted

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_RULE = re.compile(
    r"\s*(?P<subject>[^<>=]+?)\s*(?P<sign>[<>]=?)\s*"
    rf"(?:(?P<bound>[+-]?{_NUMBER})|(?P<against>[a-zA-Z]+)\s*(?P<margin>[+-]\s*{_NUMBER})?)(?:\s+per\s+(?P<per>.+?))?\s*"
)
_SUBJECT = re.compile(r"(?P<metric>.+?)(?:\.(?P<between>gap|ratio))?(?:\.(?P<end>low|high))?")
_SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_FORMS = (
    "Rules look like 'recall>=0.8', 'recall.low>=0.7', 'f1>reference', 'f1>=reference-0.01', 'f1>baseline', "
    "'recall>=0.5 per region' or 'recall.gap<=0.1 per sex'."
)


@dataclass(frozen=True)
class Rule:
    text: str
    subject: str  # all that stands before the sign
    metric: str
    between: str | None  # "gap" or "ratio", between slices
    end: str  # "value", "low" or "high"
    sign: str
    against: str | None  # "reference" or "baseline"
    bound: float  # or, against another, the margin
    per: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        def refuse(problem: str) -> EvalReportError:
            return EvalReportError(f"--require {quoted(text)}: {problem}")

        match = _RULE.fullmatch(text)
        subject = match and _SUBJECT.fullmatch(match["subject"])
        if not match or not subject:
            raise refuse(f"this is not a rule. {_FORMS} Unquoted, a shell takes > for a redirection.")
        against, per = match["against"], match["per"]
        if against not in (None, "reference", "baseline"):
            hint = nearest(against, ("reference", "baseline"))
            raise refuse(f"{quoted(against)} is neither reference nor baseline.{hint}")
        if against and subject["end"]:
            raise refuse(f"a comparison already uses the interval of the difference. Leave out .{subject['end']}.")
        if against == "baseline" and per:
            raise refuse("baselines are not sliced. Compare each slice with a number or with the reference.")
        if subject["between"] and (against or not per):
            raise refuse(f"a {subject['between']} needs a limit and a column, as in 'recall.gap<=0.1 per sex'.")
        bound = float(match["bound"] or re.sub(r"\s", "", match["margin"] or "0"))
        return cls(
            text.strip(), subject[0], subject["metric"], subject["between"], subject["end"] or "value", match["sign"],
            against, bound, per,
        )  # fmt: skip

    def refuse_slips(self, direction: Direction, bounds: tuple[float, float]) -> None:
        """A rule that asks for a worse model, or that can never fail, is not what its writer meant."""
        is_upper_limit = self.sign.startswith("<")
        if self.against and is_upper_limit and direction == "higher":
            raise EvalReportError(f"--require {quoted(self.text)} asks for a worse model. Use > for 'better than'.")
        if self.between and is_upper_limit != (self.between == "gap"):
            raise EvalReportError(
                f"--require {quoted(self.text)} asks for unequal slices. Write .gap<=LIMIT or .ratio>=LIMIT."
            )
        span = bounds[1] - bounds[0]
        lowest, highest = {None: bounds, "gap": (0.0, span), "ratio": (0.0, 1.0)}[self.between]
        if self.against:
            never_fails = self.needed_gain < -span
        else:
            never_fails = self.bound > highest if is_upper_limit else self.bound < lowest
        if never_fails:
            raise EvalReportError(
                f"--require {quoted(self.text)} can never fail: {self.subject} runs from {lowest:g} to {highest:g}. "
                "Write 5% as 0.05."
            )

    @property
    def needed_gain(self) -> float:
        """Against another; below zero, a loss that is allowed."""
        return self.bound if self.sign.startswith(">") else -self.bound

    @property
    def allows_a_tie(self) -> bool:
        return self.needed_gain < 0 or (self.needed_gain == 0 and "=" in self.sign)

    def rounded(self, value: float) -> float:
        """4 of 5 is 0.8, though the arithmetic may land one bit beside it."""
        return self.bound if math.isclose(value, self.bound, rel_tol=1e-14) else value

    def is_met_by(self, value: float) -> bool:
        return bool(_SIGNS[self.sign](self.rounded(value), self.bound))
