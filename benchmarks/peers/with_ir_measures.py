"""python with_ir_measures.py QRELS RUN...: the five means of each run. It has no test of a difference."""

import sys

import ir_measures
from ir_measures import AP, RR, P, R, nDCG

evaluator = ir_measures.evaluator([nDCG @ 10, AP, RR, P @ 10, R @ 100], ir_measures.read_trec_qrels(sys.argv[1]))
for path in sys.argv[2:]:
    print(path, evaluator.calc_aggregate(ir_measures.read_trec_run(path)))
