"""Documents in order, for each query. The query is the unit: each becomes one graded row."""

from evalreport.tasks.ranking.reading import RankingReader
from evalreport.tasks.ranking.task import Ranking

TASK = Ranking
READER = RankingReader()
