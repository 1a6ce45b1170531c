"""Reading sets of labels, and a score for each label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing
from evalreport.options import Options
from evalreport.schema.classes import Classes, find_classes
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.schema.scales import ROUNDING
from evalreport.schema.schema import Scale, Schema
from evalreport.schema.values import TargetValues
from evalreport.sources.column import Column
from evalreport.stats.rows import Prediction, Sample
from evalreport.tasks.classification.reading import classes_of
from evalreport.tasks.multilabel.cells import true_sets
from evalreport.tasks.multilabel.layouts import LAYOUTS
from evalreport.tasks.multilabel.rows import LabelSample
from evalreport.tasks.multilabel.sets import Sets
from evalreport.tasks.multilabel.task import Multilabel
from evalreport.tasks.multilabel.thresholds import reach
from evalreport.tasks.reading import Reader


class MultilabelReader(Reader):
    layouts = LAYOUTS

    def settle(self, runs: Sequence[RunTable], thresholds: Sequence[float | None], options: Options) -> list[Schema]:
        classes = _labels_of(runs, options)
        return [_settled(run, classes, threshold) for run, threshold in zip(runs, thresholds, strict=True)]

    def task(self, schema: Schema, options: Options) -> Multilabel:
        assert schema.classes
        return Multilabel(options, schema.classes)

    def truth(self, run: RunTable) -> Sample:
        return LabelSample.of(_sets(run.truth).by_label(classes_of(run).positions))

    def prediction(self, run: RunTable) -> Prediction:
        scores = run.schema.scores
        values = _sets(run.predicted).by_label(classes_of(run).positions) if run.predicted else None
        if scores is None:
            return Prediction(values)
        given = _score_matrix(run)
        matrix = np.exp(-np.logaddexp(0, -given, dtype=float)) if scores.scale == "logit" else given
        return Prediction(
            values=values if scores.cut is None else reach(matrix, scores.cut),
            scores=matrix,
            is_probability=scores.scale != "raw",
            ranked_by=None if matrix is given else given,
            threshold=scores.cut,
        )

    def training_truth(self, column: Column, schema: Schema) -> tuple[Sample, Array | None]:
        """Labels that only the training rows have are left out."""
        sets = true_sets(column, is_declared=True)
        assert sets and schema.classes
        truth = Sets.of(sets, schema.spellings)
        if not truth.counts.keys() & schema.classes.positions.keys():
            problem = f"holds none of the evaluated labels ({listing(schema.classes.names, 6)}). Check --train"
            raise column.cells.refuse_column(problem)
        return LabelSample.of(truth.by_label(schema.classes.positions)), truth.missing

    def roles(self, schema: Schema) -> list[str]:
        assert schema.classes
        return [f"sets of {len(schema.classes.labels):,} labels", *super().roles(schema)]


def _sets(values: TargetValues) -> Sets:
    assert isinstance(values, Sets)
    return values


def _labels_of(runs: Sequence[RunTable], options: Options) -> Classes:
    """Those of all runs, checked like classes for two spellings of one label."""
    truths = [_sets(run.truth) for run in runs]
    predictions = [_sets(run.predicted) for run in runs if run.predicted]
    declared = {label for truth in truths for label in truth.labels}
    declared.update(*(run.schema.scores.classes for run in runs if run.schema.scores))
    if len(declared) < 2:
        raise runs[0].truth.column.cells.refuse_column(
            "holds fewer than two labels, so it is not a multilabel truth. Check --truth and --task"
        )
    said = [each for each in predictions if each.counts]
    return find_classes(truths, said, declared, replace(options, task="multiclass"))


def _settled(run: RunTable, classes: Classes, threshold: float | None) -> Schema:
    """Labels that were supplied win, unless there is a threshold."""
    schema, origin = replace(run.schema, classes=classes), run.table.origin.name
    if schema.scores is None:
        if threshold is not None:
            raise EvalReportError(f"{origin} has no scores for --threshold to cut. Name them with --proba.")
        return schema
    arrays = run.score_arrays()
    low, high = float(min(each.min() for each in arrays)), float(max(each.max() for each in arrays))
    is_within_unit = low >= -ROUNDING and high <= 1 + ROUNDING
    scale: Scale = (
        "logit" if "logit" in name_key(schema.scores.columns[0]) else "probability" if is_within_unit else "raw"
    )
    if threshold is not None and scale != "raw" and not 0 < threshold <= 1:
        raise EvalReportError(
            f"{origin}: --threshold {threshold:g} is off the scale that it cuts: each label's probability, from 0 to 1."
        )
    cut, notes = threshold, []
    if cut is None and not run.predicted:
        cut = 0.5 if scale != "raw" or _are_rough_probabilities(arrays) else 0.0 if low < 0 < high else None
        if cut is None:
            notes.append("The scores have no natural threshold, so they are only ranked; --threshold gives labels.")
    if cut is not None:
        notes.append(f"A label is given from a {'score' if scale == 'raw' else 'probability'} of {cut} up.")
    return replace(schema, scores=replace(schema.scores, scale=scale, cut=cut), notes=(*schema.notes, *notes))


def _are_rough_probabilities(arrays: Sequence[Array]) -> bool:
    """A regression on 0 and 1 strays a little beyond them. Margins lie mostly below 0, where most labels are off."""
    near = np.mean([(np.abs(each - 0.5) < 1).mean() for each in arrays])
    return bool(near > 0.9 and 0 < np.mean([each.mean() for each in arrays]) < 1)


def _score_matrix(run: RunTable) -> Array:
    """A label that has no score here, but only in another run, is as unlikely as any."""
    assert run.schema.scores
    arrays, labels = run.score_arrays(), classes_of(run).labels
    by_label = dict(zip(run.schema.scores.classes, arrays, strict=True))
    if by_label.keys() < set(labels):
        lowest = np.full(len(run), min(0, *(each.min() for each in arrays)), arrays[0].dtype)
        by_label = dict.fromkeys(labels, lowest) | by_label
    return np.stack([by_label[label] for label in labels])
