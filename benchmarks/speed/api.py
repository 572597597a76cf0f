"""The contender that calls Oculi from Python."""

import sys

import oculi
from benchmarks.speed.jobs import jobs

predictor = oculi.load()
for paths in jobs():
    for record in predictor.predict_many(paths):
        if record.status == "error":
            sys.exit(f"{record.input}: {record.reason}")
