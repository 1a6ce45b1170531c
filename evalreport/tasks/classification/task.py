"""A task in which each row has one class."""

from dataclasses import dataclass

from evalreport.common.arrays import Array
from evalreport.options import OwnMetric
from evalreport.schema.classes import Classes
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run
from evalreport.tasks.task import Makeup, Task


@dataclass(frozen=True)
class Classification(Task):
    classes: Classes

    adds_up = True
    own_options = frozenset({"class_names", "proba", "confidence", "score"})

    def makeup(self, sample: Sample) -> Makeup:
        present = {name: label for label, name in enumerate(self.classes.names) if sample.class_rows[label]}
        return Makeup(
            class_shares={name: float(sample.class_weights[label] / sample.weight) for name, label in present.items()},
            class_rows={name: int(sample.class_rows[label]) for name, label in present.items()},
        )

    def own_metric_arguments(self, own: OwnMetric, run: Run) -> tuple[Array, Array]:
        labels = self.classes.typed()
        return labels[run.sample.truth], run.scores.T if own.uses == "scores" else labels[run.values]

    def constant_class(self) -> int:
        """The one that `--constant` names."""
        return self.classes.position_of(self.options.constant or "", "--constant")
