"""python with_ranx.py QRELS RUN...: the five means of each run, and paired t-tests."""

import sys

from ranx import Qrels, Run, compare

runs = [Run.from_file(path, kind="trec") for path in sys.argv[2:]]
print(compare(Qrels.from_file(sys.argv[1], kind="trec"), runs, ["ndcg@10", "map", "mrr", "precision@10", "recall@100"]))
