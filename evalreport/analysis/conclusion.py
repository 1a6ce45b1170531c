"""The headline and the sentences under it: what to do, or which run leads; how sure that is; and what it is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from evalreport.analysis.decision import Reasoned, is_a_tie, open_comparison
from evalreport.analysis.ungraded import lead_rests_on_ungraded
from evalreport.common.formatting import counted, number, series, short_names, span
from evalreport.common.lazy import lazy
from evalreport.results.decisions import Decision
from evalreport.results.report import Conclusion, Measurements
from evalreport.results.values import Comparison, Definition, find
from evalreport.results.wording import in_sentence, with_interval
from evalreport.tasks.checks import stated
from evalreport.tasks.task import Task

# Stands on both sides of a run's name while the sentences are put together, since a run may be called `best` or `it`.
_MARK = "\ufdd0"
_NAME_LENGTH = 28  # two of them fit a headline


def _marked(name: str) -> str:
    return _MARK + name.replace(_MARK, "") + _MARK


def _conclusion(headline: str, sentences: Sequence[str]) -> Conclusion:
    sentences = list(filter(None, sentences))
    ends = list(accumulate(map(len, " ".join(sentences).split(_MARK))))
    names = [[start, end] for start, end in zip(ends[::2], ends[1::2], strict=False)]
    return Conclusion(headline, [sentence.replace(_MARK, "") for sentence in sentences], names)


@dataclass(frozen=True)
class Writer:
    """`results` are those of the first test set."""

    task: Task
    results: Measurements
    test_sets: Mapping[str, Measurements]

    @lazy
    def short(self) -> dict[str, str]:
        return short_names([run.name for run in self.results.runs], _NAME_LENGTH)

    @property
    def definition(self) -> Definition:
        return self.results.definitions[self.results.primary_metric]

    @property
    def metric(self) -> str:
        return in_sentence(self.definition)

    def value_of(self, name: str) -> str:
        return with_interval(self.results.run(name).metrics[self.results.primary_metric], self.definition.unitless)

    def of_decision(self, challenger: str, incumbent: str, reasoned: Reasoned, decision: Decision) -> Conclusion:
        results = self.results
        run, reference = self.short[challenger], self.short[incumbent]
        lead = {"ship": f"Ship {run}", "keep": f"Keep {reference}", "undecided": "Not enough data"}[reasoned.action]
        sentences = [
            self._against_reference(challenger),
            self._earlier_runs(),
            self._what_changes(challenger),
            self._at_a_better_threshold(challenger),
            self._on_other_test_sets(),
            self._rows_needed(decision, challenger),
            self._against_baseline(challenger),
        ]
        if results.leader.name not in (challenger, results.reference):
            sentences.append(f"Of all runs, {_marked(results.leader.name)} has the best {self.metric}.")
        return _conclusion(f"{lead}: {reasoned.reason(run, reference)}", sentences)

    def of_standings(self, passed: bool, decision: Decision) -> Conclusion:
        """Where there is no incumbent to keep."""
        results, leader = self.results, self.results.leader
        value = leader.metrics[results.primary_metric]
        if value.value is None:
            why = f"It is undefined: {value.reason}. Choose another with --metric."
            return Conclusion(f"These rows give no {self.metric}", [why])

        first = f"{_marked(leader.name)} scores {self.value_of(leader.name)} in {self.metric}."
        if results.leader_comparisons:
            verb = "shares" if any(map(self._is_level, results.leader_comparisons)) else "has"
            first = f"{_marked(leader.name)} {verb} the best {self.metric}, {self.value_of(leader.name)}."
        sentences = [
            first,
            self._against_others(),
            self._which_parameters() or self._what_changes(leader.name),
            self._against_baseline(leader.name),
            self._on_other_test_sets(),
            self._rows_needed(decision, None),
            *self._not_ranked(),
        ]
        headline = self._headline_over_test_sets() if len(self.test_sets) > 1 else self.headline()
        if not passed:
            failing = (
                "it"
                if headline.startswith(self.short[results.candidate or ""])
                else self.short[results.candidate or ""]
            )
            headline += f"; {failing} fails the gate"
        return _conclusion(headline, sentences)

    def headline(self) -> str:
        """Of one test set."""
        results, rivals = self.results, self.results.leader_comparisons
        name, baseline = self.short[results.leader.name], self._baseline_test(results.leader.name)
        if baseline and baseline.verdict in ("worse", "inconclusive"):
            verdicts = [each.verdict for each in results.baseline_comparisons if each.metric == baseline.metric]
            if rivals and "better" not in verdicts:
                return "No run is shown to beat doing nothing"
            return f"{name} is {'worse than' if baseline.verdict == 'worse' else 'not shown to beat'} doing nothing"
        if apart := [self.short[run.name] for run in results.runs if not run.comparable and not rivals]:
            return f"{series([name, *apart], 3)} were tested on different rows, and cannot be compared"
        if not rivals:
            if baseline and baseline.verdict == "better":
                return f"{name} beats doing nothing"
            return (
                f"{name} is scored, but cannot be tested"
                if baseline
                else f"{name} scores {self.value_of(results.leader.name)}"
            )
        if level := [self.short[each.reference] for each in rivals if self._is_level(each)]:
            return f"{series([name, *level], 3)} are level"
        if close := [self.short[each.reference] for each in rivals if each.verdict == "inconclusive"]:
            return f"{name} leads, but cannot be told from {series(close, 2, 'or')}"
        if any(each.verdict != "better" for each in rivals):
            return f"{name} leads, but its lead is untested"
        if lead_rests_on_ungraded(results.leader.name, results):
            return f"{name} leads, but the rows without a grade could undo that"
        if any(each.verdict != "worse" for each in results.unranked_comparisons):
            return f"{name} is best of the runs with scores"
        return f"{name} is best, by more than noise"

    def _headline_over_test_sets(self) -> str:
        leaders = {name: each.leader.name for name, each in self.test_sets.items()}
        headlines = {name: Writer(self.task, each, {}).headline() for name, each in self.test_sets.items()}
        if len(set(headlines.values())) == 1:
            return f"On every test set, {next(iter(headlines.values()))}"
        if len(set(leaders.values())) > 1:
            return "No run leads on every test set"
        first, *others = headlines.items()
        differing = [name for name, headline in others if headline != first[1]]
        return f"On {first[0]}, {first[1]}; not so on {series(differing, 2, 'or')}"

    def _is_level(self, comparison: Comparison) -> bool:
        return comparison.difference == 0 or is_a_tie(comparison, self.results)

    def _baseline_test(self, name: str) -> Comparison | None:
        return find(self.results.baseline_comparisons, name, self.results.primary_metric)

    def _against_reference(self, name: str) -> str:
        results, unitless = self.results, self.definition.unitless
        theirs = number(results.run(results.reference).metrics[results.primary_metric].value, unitless)
        scores = f"{_marked(name)} scores {self.value_of(name)} in {self.metric}{self._where()}"
        scores += "." if name == results.reference else f", against {theirs} for {_marked(results.reference)}."
        gap = find(results.comparisons, name, results.primary_metric)
        if gap is None or gap.low is None:
            return scores
        difference = (
            f"{number(gap.difference, unitless, signed=True)} ({span(gap.low, gap.high, unitless, signed=True)})"
        )
        return f"{scores} The difference, {difference}, {self._noise(gap)}."

    def _noise(self, gap: Comparison) -> str:
        if gap.verdict in ("better", "worse"):
            return "is more than noise"
        if gap.verdict == "untested":
            return "cannot be tested"
        return "is too small to matter" if self._is_level(gap) else f"may be noise on these {self._evidence()}"

    def _where(self) -> str:
        return f" on {next(iter(self.test_sets))}" if len(self.test_sets) > 1 else ""

    def _against_others(self) -> str:
        results = self.results
        others = [each for each in results.leader_comparisons if each.reference != results.reference]
        gap = find(results.comparisons, results.leader.name, results.primary_metric)
        clauses = ["It is the reference"] if results.leader.name == results.reference and others else []
        if gap and gap.difference is not None:
            size, side = (
                number(abs(gap.difference), self.definition.unitless),
                "above" if gap.difference >= 0 else "below",
            )
            clauses.append(
                f"That is {size} {side} {_marked(results.reference)}, the reference, which {self._noise(gap)}"
            )
        if close := [_marked(each.reference) for each in others if each.verdict == "inconclusive"]:
            where = "either" if gap and gap.verdict == "inconclusive" else f"on these {self._evidence()}"
            clauses.append(f"it cannot be told from {series(close, 5, 'or')} {where}")
        elif beaten := [_marked(each.reference) for each in others if each.verdict == "better"]:
            also = "also " if gap and gap.verdict == "better" else ""
            clauses.append(f"it is {also}clearly ahead of {series(beaten, 3)}")
        sentence = "; ".join(clauses)
        return sentence and f"{sentence[0].upper()}{sentence[1:]}."

    def _evidence(self) -> str:
        results = self.results
        rows = counted(results.leader.rows, results.unit, results.units)
        if results.positive_label is not None:
            rows = counted(results.class_rows.get(results.positive_label, 0), "positive row")
        return f"seeds and {rows}" if results.leader.seeds else rows

    def _what_changes(self, name: str) -> str:
        run = self.results.run(name)
        return self.task.in_plain_counts(run, self.results) if run.comparable else ""

    def _against_baseline(self, name: str) -> str:
        if (comparison := self._baseline_test(name)) is None:
            return ""
        baseline = self.results.baseline(comparison.reference)
        value = number(baseline.metrics[comparison.metric].value, self.definition.unitless)
        relations = {"better": "beats", "worse": "is worse than", "inconclusive": "cannot be told from"}
        relation = relations.get(comparison.verdict, "cannot be tested against")
        return f"It {relation} doing nothing: the best baseline, which {baseline.description}, gets {value}."

    def _on_other_test_sets(self) -> str:
        if len(self.test_sets) < 2 or len(self.results.ranking) < 2:
            return ""
        led: dict[str, list[str]] = {}
        for name, each in self.test_sets.items():
            led.setdefault(each.leader.name, []).append(name)
        return f"{series([f'{_marked(run)} leads on {series(names)}' for run, names in led.items()], joint='and')}."

    def _rows_needed(self, decision: Decision, challenger: str | None) -> str:
        results, needed = self.results, decision.rows_needed
        comparison = open_comparison(results, challenger)
        if needed is None:
            is_open = comparison and comparison.verdict == "inconclusive" and not self._is_level(comparison)
            needs_seeds = is_open and results.leader.seeds and decision.action in ("undecided", "none")
            return "More test rows alone would not settle it: train with more seeds." if needs_seeds else ""
        rows = results.run(results.reference).rows
        positives = results.class_rows.get(results.positive_label or "", 0) * needed / rows
        of_them = f", {float(f'{positives:.2g}'):,.0f} of them positive," if results.positive_label else ""
        return f"If the gap is real, about {needed:,} test {results.units}{of_them} would show it; there are {rows:,}."

    def _not_ranked(self) -> list[str]:
        results, sentences = self.results, []
        relations = {"better": "is better than", "worse": "is worse than", "inconclusive": "cannot be told from"}
        for verdict, relation in relations.items():
            if tests := [each for each in results.unranked_comparisons if each.verdict == verdict]:
                shared = in_sentence(results.definitions[tests[0].metric])
                names = series([_marked(each.run) for each in tests])
                subject, leader = "each" if len(tests) > 1 else "it", _marked(results.leader.name)
                sentences.append(f"There is no {self.metric} for {names}; by {shared}, {subject} {relation} {leader}.")
        if apart := [_marked(run.name) for run in results.runs if not run.comparable]:
            sentences.append(f"{series(apart)} cannot be compared: the test rows differ.")
        return sentences

    def _earlier_runs(self) -> str:
        if self.results.history is None:
            return ""
        if (fall := self.results.history.fall) is None:
            return "It has not fallen below the earlier runs beyond noise."
        return f"Its {stated(self.results, fall.metric, fall.after, fall.before)} for the earlier runs."

    def _at_a_better_threshold(self, name: str) -> str:
        """So that a model is not dismissed for a threshold that is easily moved."""
        thresholds, key = self.results.run(name).thresholds, self.results.primary_metric
        point = thresholds.recommended if thresholds else None
        if not (
            point
            and point.tuned
            and any(each.metric == key and each.verdict == "better" for each in point.against_current)
        ):
            return ""
        value = number(point.cross_fitted[key].value, self.definition.unitless)
        return f"At threshold {point.tuned.threshold} it would score about {value}."

    def _which_parameters(self) -> str:
        mattered = [each.name for each in self.results.sweep.parameters if each.mattered] if self.results.sweep else []
        return f"Of the parameters, {series(mattered)} mattered." if mattered else ""
