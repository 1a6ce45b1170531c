"""One number for each row."""

from evalreport.tasks.regression.task import Regression

TASK = Regression
