"""The GIL, Ctrl-C, forks and `n_jobs`. What could hang runs in a process of its own."""

import subprocess
import sys
import textwrap
import threading

import pytest
from hmmkit import GaussianHMM

PRELUDE = """
import os, signal, sys, threading
import numpy as np
import hmmkit
X = np.random.default_rng(0).normal(size=(40, 300, 2))
"""


def run(script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.check_output(command, text=True, timeout=120).split()


def test_any_number_of_threads_gives_the_same_bits(plane):
    X = plane.sample(20_000, random_state=0)[0].reshape(100, 200, 2)
    reports = [GaussianHMM(2, n_jobs=n_jobs).fit(X).report_ for n_jobs in (None, 1, 2, -1, -2, 999)]
    assert all(report == reports[0] for report in reports)


def test_one_job_is_one_thread(plane):
    threads = set()
    X = plane.sample(500, random_state=0)[0]
    GaussianHMM(2, n_jobs=1).fit(X, on_progress=lambda _: threads.add(threading.get_ident()))
    assert len(threads) == 1


@pytest.mark.parametrize("call", ["score", "predict", "predict_proba", "filter", "fit"])
def test_other_threads_run_during_work(call):
    # With no switching by the clock, the other thread runs only if a call lets go of the GIL.
    script = f"""
        model, frames = hmmkit.GaussianHMM(2, n_iter=1, starts=1).fit(X), X.reshape(-1, 2)
        model.score(frames)
        sys.setswitchinterval(1e6)
        go, seen = threading.Event(), []
        threading.Thread(target=lambda: go.wait() and seen.append("ran")).start()
        go.set()
        while not seen:
            model.{call}(frames)
        print(*seen)
    """
    assert run(script) == ["ran"]


@pytest.mark.parametrize(
    "call",
    [
        "endless.fit(X)",
        "hmmkit.HMMClassifier(endless).fit(X, [0, 1] * 20)",
        "hmmkit.select_states(endless, [2, 3], X, criterion='bic')",
    ],
)
def test_ctrl_c_stops_a_fit(call):
    script = f"""
        endless = hmmkit.GaussianHMM(3, n_iter=10**12, tol=0)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
            {call}
        except KeyboardInterrupt:
            print(hasattr(endless, "means_"), endless.set_params(n_iter=2).fit(X).report_.stop)
    """
    assert run(script) == ["False", "iteration_limit"]


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_work_goes_on_after_a_fork(n_jobs):
    script = f"""
        def work():
            print(hmmkit.GaussianHMM(2, n_iter=3, n_jobs={n_jobs}).fit(X).score(X), flush=True)
        for generation in range(2):
            work()
            if os.fork():
                os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
            signal.alarm(60)
        work()
    """
    first, *later = run(script)
    assert later == [first, first]


def test_numpy_is_the_only_dependency():
    script = """
        hmmkit.HMMClassifier(hmmkit.GaussianHMM(2, n_iter=1)).fit(X, [0, 1] * 20).predict(X)
        print(*{"dask", "pandas", "scipy", "sklearn"} & sys.modules.keys())
    """
    assert run(script) == []
