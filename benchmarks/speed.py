"""Print every speed and memory target beside its baseline.

python -m benchmarks.speed                # all parts; about 6 minutes and 8 GB
python -m benchmarks.speed influence ...  # some parts
"""

import argparse
import pkgutil
import subprocess
import sys

from .timing import measure, report, within

PARTS = {
    "influence": "influence:rows",
    "large": "influence:large_rows",
    "regression": "regression:rows",
    "diffusion": "spaces_graphs:diffusion_rows",
    "selector": "selector:rows",
    "forest": "forest:rows",
    "permutations": "inference:rows",
    "refits": "influence:refit_rows",
    "import": "speed:import_rows",
}


def import_time(name):
    command = [sys.executable, "-c", f"import {name}"]
    return measure(lambda: subprocess.check_call(command), repeats=1)[0]


def import_rows():
    """Time the imports in turn, so that a slow spell of the machine hits them all."""
    names = "skfrechet", "sklearn.linear_model", "sklearn.linear_model, pandas"
    turns = [[import_time(name) for name in names] for _ in range(10)]
    ours, *baselines = map(min, zip(*turns))
    for name, theirs in zip(names[1:], baselines):
        yield within(f"import skfrechet / {name}", ours, theirs, 1.2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parts = [PARTS[part] for part in parser.parse_args().parts or PARTS]
    rows = (
        row for part in parts for row in pkgutil.resolve_name(f"benchmarks.{part}")()
    )
    sys.exit(not report(rows))
