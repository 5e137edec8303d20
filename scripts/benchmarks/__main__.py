import argparse
import random
import tempfile
from pathlib import Path

from scripts.benchmarks import action, cache, doctor, freshness, notes, package, shipped, startup

JOBS = {
    "startup": startup.run,
    "cache": cache.run,
    "doctor": doctor.run,
    "notes": notes.run,
    "freshness": freshness.run,
    "check-package": package.run,
    "check-release": shipped.run,
    "action": action.run,
}

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)}")
parser.add_argument("--runs", type=int, default=7)
parser.add_argument("--seed", type=int, default=random.randrange(10**6))
arguments = parser.parse_args()
if set(arguments.jobs) - JOBS.keys():
    parser.error(f"the jobs are {', '.join(JOBS)}")
print(f"Seed {arguments.seed}, median of {arguments.runs} runs.")
for job in arguments.jobs or JOBS:
    with tempfile.TemporaryDirectory() as scratch:
        JOBS[job](Path(scratch), random.Random(arguments.seed), arguments.runs)
