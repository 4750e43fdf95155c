"""Scale-out, on a real cluster of worker processes."""

import os
import signal
import sys
import threading
import time
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn import config_context, get_config
from sklearn.model_selection import cross_val_score

from skfrechet import (
    AutoFrechet,
    FrechetForest,
    FrechetNeighbors,
    GlobalFrechet,
    InfluenceDiagnostics,
    MetricTarget,
)
from skfrechet._utils.parallel import parallel_map
from skfrechet.datasets import make_poisson_samples
from skfrechet.model_selection import compare_models
from skfrechet.spaces import CustomMetric

distributed = pytest.importorskip("distributed")
cloudpickle = pytest.importorskip("cloudpickle")


@pytest.fixture(scope="module")
def client():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client
    cloudpickle.unregister_pickle_by_value(sys.modules[__name__])


@pytest.fixture
def on_dask(client):
    client.wait_for_workers(2, timeout=120)
    return partial(parallel_config, backend="dask")


def note(folder):
    """Leave a trace of this call, with the id of its process."""
    with open(folder / "log", "a") as log:
        print(os.getpid(), file=log)


def notes(folder):
    log = folder / "log"
    return Counter(map(int, log.read_text().split() if log.exists() else []))


def wait_until(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def die_once(folder):
    try:
        (folder / "died").touch(exist_ok=False)
    except FileExistsError:
        return
    os._exit(1)


class Parcel:
    """Large data that notes each time that it is unpickled."""

    def __init__(self, folder):
        self.folder, self.values = folder, np.arange(2e6)

    def __setstate__(self, state):
        vars(self).update(state)
        note(self.folder)


class Mortal(GlobalFrechet):
    """Takes its worker down in the third fit."""

    def __init__(self, folder=None):
        self.folder = folder

    def _fit(self, X, y, weights):
        note(self.folder)
        if notes(self.folder).total() >= 3:
            die_once(self.folder)
        super()._fit(X, y, weights)


def assert_same_board(actual, expected):
    pd.testing.assert_frame_equal(
        actual.drop(columns="fit_time"), expected.drop(columns="fit_time"), atol=1e-9
    )


def test_auto_frechet_gives_the_serial_result(on_dask):
    X, y, _ = make_poisson_samples(50, 3, random_state=0)
    serial = AutoFrechet(cv=3, random_state=0).fit(X, y)
    with on_dask():
        spread = AutoFrechet(cv=3, random_state=0).fit(X, y)
    assert_same_board(spread.leaderboard_, serial.leaderboard_)
    assert_allclose(spread.predict(X).data, serial.predict(X).data)


def test_refits_give_the_serial_result(on_dask):
    X, y, _ = make_poisson_samples(30, 3, random_state=0)
    diagnostics = InfluenceDiagnostics(FrechetForest(5))
    serial = diagnostics.fit(X, y).cooks_distance_
    with on_dask():
        assert_allclose(diagnostics.fit(X, y).cooks_distance_, serial)


def test_workers_measure_each_pair_once_for_a_whole_comparison(on_dask, rng, tmp_path):
    def metric(a, b):
        note(tmp_path)
        return np.abs(a - b).sum()

    X, points = rng.normal(size=(2, 20, 3))
    y = MetricTarget(points, CustomMetric(metric))
    with on_dask():
        compare_models(X, y, [GlobalFrechet(), FrechetNeighbors(), FrechetForest(3)])
    assert_allclose(y.distances(), cdist(points, points, "cityblock"))
    assert notes(tmp_path).total() == 20 * 19 / 2
    assert os.getpid() not in notes(tmp_path)


def test_data_goes_to_each_worker_once(on_dask, tmp_path):
    def read(item, parcel):
        if item > 2:  # Hold this worker until the other one has joined in.
            wait_until(lambda: len(notes(parcel.folder)) == 2)
        return parcel.values[item]

    with on_dask():
        assert parallel_map(read, range(60), Parcel(tmp_path)) == list(range(60))
    assert list(notes(tmp_path).values()) == [1, 1]
    assert os.getpid() not in notes(tmp_path)


def test_progress_settings_and_empty_jobs(on_dask, capsys):
    def setting(item):
        return get_config()["working_memory"] + item

    with on_dask(), config_context(working_memory=7):
        assert parallel_map(setting, [0, 1, 2], progress="Job") == [7, 8, 9]
        assert parallel_map(setting, []) == []
    assert "Job: 100%" in capsys.readouterr().err


def test_an_error_in_a_worker_is_raised(on_dask):
    with on_dask(), pytest.raises(ZeroDivisionError):
        parallel_map(lambda item: 1 / item, range(-5, 5))


def test_a_job_within_a_job_does_not_block_the_cluster(on_dask):
    X, y, _ = make_poisson_samples(40, 2, random_state=0)
    auto = AutoFrechet(candidates=[GlobalFrechet()], cv=2, random_state=0)
    serial = cross_val_score(auto, X, y, cv=3)
    with on_dask():
        assert_allclose(cross_val_score(auto, X, y, cv=3, n_jobs=-1), serial)


def test_ctrl_c_cancels_what_has_not_started(client, on_dask, tmp_path):
    def held(item):
        note(tmp_path)
        wait_until((tmp_path / "released").exists)

    def press_ctrl_c():
        wait_until(lambda: notes(tmp_path).total() == 2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    try:
        with on_dask(), pytest.raises(KeyboardInterrupt):
            parallel_map(held, range(100))
        wait_until(lambda: not any(client.processing().values()))
    finally:
        (tmp_path / "released").touch()
        signal.signal(signal.SIGINT, handler)
    with on_dask():
        assert parallel_map(abs, range(-9, 0)) == list(range(9, 0, -1))
    assert notes(tmp_path).total() <= 4  # Each worker may have had one more in hand.


def test_a_killed_worker_does_not_change_a_comparison(on_dask, tmp_path):
    X, y, _ = make_poisson_samples(50, 3, random_state=0)
    serial = compare_models(X, y, {"a": GlobalFrechet(), "b": FrechetForest(5)})
    with on_dask():
        spread = compare_models(X, y, {"a": Mortal(tmp_path), "b": FrechetForest(5)})
    assert (tmp_path / "died").exists()
    assert_same_board(spread, serial)


def test_the_only_worker_that_holds_the_data_may_die(on_dask, tmp_path):
    def read(item, parcel):
        die_once(parcel.folder)
        return parcel.values[item]

    with on_dask():
        assert parallel_map(read, [5], Parcel(tmp_path)) == [5]
    assert list(notes(tmp_path).values()) == [1, 1]
