"""Any number of labels for each row."""

from evalreport.tasks.multilabel.reading import MultilabelReader
from evalreport.tasks.multilabel.task import Multilabel

TASK = Multilabel
READER = MultilabelReader()
