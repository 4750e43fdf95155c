"""Run a simulation study on joblib, with progress, going on where it was stopped."""

import argparse
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

_BATCH = 10


def run_study(name, description, draw, settings, n_draws):
    """Return a table of `draw(*setting, seed)`, a dict, for all settings and seeds.

    Each finished batch is stored, and is not computed again.
    """
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--draws", type=int, default=n_draws, help="for each setting")
    parser.add_argument("--n-jobs", type=int, default=-1)
    parser.add_argument(
        "--store",
        type=Path,
        default=Path(__file__).parent / "results" / name,
        help="the folder of finished batches; delete it to start afresh",
    )
    options = parser.parse_args()
    options.store.mkdir(parents=True, exist_ok=True)
    batches = {}
    for start in range(0, options.draws, _BATCH):
        seeds = range(start, min(start + _BATCH, options.draws))
        for setting in settings:
            stem = "_".join(map(str, [*setting, seeds.start, seeds.stop]))
            batches[options.store / f"{stem}.csv"] = setting, seeds
    missing = [path for path in batches if not path.exists()]
    done = Parallel(options.n_jobs, return_as="generator_unordered")(
        delayed(_run_batch)(draw, *batches[path], path) for path in missing
    )
    list(
        tqdm(
            done, name, len(batches), initial=len(batches) - len(missing), unit="batch"
        )
    )
    return pd.concat(map(pd.read_csv, batches), ignore_index=True)


def _run_batch(draw, setting, seeds, path):
    unfinished = path.with_suffix(".part")
    pd.DataFrame([draw(*setting, seed) for seed in seeds]).to_csv(
        unfinished, index=False
    )
    unfinished.replace(path)
