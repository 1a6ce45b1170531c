"""One number for each row."""

from evalreport.tasks.regression.reading import RegressionReader
from evalreport.tasks.regression.task import Regression

TASK = Regression
READER = RegressionReader()
