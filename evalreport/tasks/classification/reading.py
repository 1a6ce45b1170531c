"""Reading classes, however many there are."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.errors import listing, quoted
from evalreport.options import Options
from evalreport.schema.classes import Classes, find_classes
from evalreport.schema.run_table import RunTable
from evalreport.schema.scales import off_total
from evalreport.schema.schema import Schema, Scores
from evalreport.schema.values import TargetValues, read_truth
from evalreport.sources.column import Column
from evalreport.stats.rows import Sample
from evalreport.tasks.reading import Reader


class ClassReader(Reader):
    def settle(self, runs: Sequence[RunTable], thresholds: Sequence[float | None], options: Options) -> list[Schema]:
        predictions = [run.predicted for run in runs if run.predicted]
        classes = find_classes([run.truth for run in runs], predictions, scored_labels(runs), options)

        def settled(index: int) -> Schema:
            run = runs[index]
            run = run.read_as(replace(run.schema, classes=classes))
            if run.schema.scores and run.schema.scores.form == "confidence" and not run.predicted:
                raise run.score_columns[0].cells.refuse_column(
                    "is a confidence, which needs the predicted class (--pred). If it is one class's score, use --score"
                )
            return self.settle_scores(run, thresholds[index], options)

        return parallel_map(settled, range(len(runs)), threads_for(len(runs[0])))

    @abstractmethod
    def settle_scores(self, run: RunTable, threshold: float | None, options: Options) -> Schema:
        """Of a run whose classes are settled."""

    def truth(self, run: RunTable) -> Sample:
        classes = classes_of(run)
        return Sample(_codes(run.truth, classes), len(classes.labels))

    def training_truth(self, column: Column, schema: Schema) -> tuple[Sample, Array | None]:
        """Classes that only the training rows have get codes after the others."""
        classes, values = schema.classes, read_truth(column, schema.spellings, schema.task)
        assert classes
        others = [label for label in values.counts if label not in classes.positions]
        if others and (len(others) == len(values.counts) or len(classes.labels) == 2):
            problem = f"is none of the evaluated classes ({listing(classes.names, 6)}). Check --train"
            raise column.refuse(values.first_row_of(others[0]), problem)
        every = Classes([*classes.labels, *others], {})
        return Sample(values.codes(every.positions), len(every.labels)), values.missing


def scored_labels(runs: Sequence[RunTable]) -> set[str]:
    """The classes that have a score, or a position in a one-hot truth, whether or not they have rows."""
    one_hot = {label for run in runs if run.truth.column.cells.is_vector for label in run.truth.keys or () if label}
    return one_hot.union(*(run.schema.scores.classes for run in runs if run.schema.scores))


def classes_of(run: RunTable) -> Classes:
    assert run.schema.classes
    return run.schema.classes


def _codes(values: TargetValues, classes: Classes, abstentions: Sequence[str] = ()) -> Array:
    for label in values.counts:
        if label not in classes.positions and label not in abstentions:
            problem = f"is none of the classes of the other rows ({listing(classes.names, 6)}). Fix or remove the row"
            raise values.column.refuse(values.first_row_of(label), problem)
    return values.codes(classes.positions)


def predicted_codes(run: RunTable) -> Array | None:
    """-1 where the model abstained."""
    return _codes(run.predicted, classes_of(run), classes_of(run).abstentions) if run.predicted else None


def class_matrix(run: RunTable, scores: Scores) -> Array:
    """Shaped (classes, rows), with percentages as probabilities. A class without a column has no chance."""
    arrays, first = run.score_arrays(), run.score_columns[0]
    if len(arrays) != len(scores.classes):
        raise first.refuse(0, f"does not have the {len(scores.classes)} numbers that other rows have")
    total = {"probability": 1, "percent": 100}.get(scores.scale)
    if total and (off := off_total(arrays, total)).any():
        raise first.refuse(off.argmax(), f"is among scores that do not sum to {total}, as those of other rows do")
    by_label = dict(zip(scores.classes, arrays, strict=True))
    if not total and (absent := [label for label in classes_of(run).labels if label not in by_label]):
        raise first.cells.refuse_column(f"is among scores that have none for {listing(absent)}. Check --proba")
    nothing = np.zeros(len(run), arrays[0].dtype)
    matrix = np.stack([by_label.get(label, nothing) for label in classes_of(run).labels])
    return matrix / 100 if scores.scale == "percent" else matrix


def confidence_note(scores: Scores) -> str:
    unit = ", in percent" if scores.scale == "percent" else ""
    return f"{quoted(scores.columns[0])} is the probability of the predicted class{unit}."
