"""Rows that carry their scores already, from a judge, a test or a clock. There is no truth."""

from evalreport.tasks.graded.reading import GradedReader
from evalreport.tasks.graded.task import Graded

TASK = Graded
READER = GradedReader()
