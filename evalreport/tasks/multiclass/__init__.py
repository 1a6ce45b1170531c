"""One of several classes for each row."""

from evalreport.tasks.multiclass.reading import MulticlassReader
from evalreport.tasks.multiclass.task import Multiclass

TASK = Multiclass
READER = MulticlassReader()
