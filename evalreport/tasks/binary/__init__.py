"""Two classes, one of which is to be found."""

from evalreport.tasks.binary.reading import BinaryReader
from evalreport.tasks.binary.task import Binary

TASK = Binary
READER = BinaryReader()
