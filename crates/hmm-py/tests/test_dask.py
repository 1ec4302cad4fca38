"""A cluster of worker processes on loopback gives what one machine gives."""

import os
import signal

import dask
import dask.bag
import hmmkit.dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from hmmkit import HMM, CategoricalHMM, GaussianHMM, HMMClassifier
from hmmkit.emission import Gaussian
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture(scope="module")
def client():
    # With no dashboard the scheduler still serves health checks, so those get a free port.
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    cluster = LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **quiet)
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def corpus(plane):
    return [plane.sample(50 + seed, random_state=seed)[0] for seed in range(60)]


def start(**arguments):
    states = [Gaussian([1, 0], np.eye(2), "all"), Gaussian([2, -1], np.eye(2), "all")]
    return HMM(states, [[0.6, 0.4], [0.4, 0.6]], **arguments)


def assert_same_fit(spread, alone):
    assert spread.report_.stop == alone.report_.stop
    assert_allclose(spread.report_.objectives, alone.report_.objectives, rtol=1e-10)
    assert_allclose(spread.transmat_, alone.transmat_, atol=1e-9)
    for ours, theirs in zip(spread.emissions_, alone.emissions_, strict=True):
        assert_allclose(ours.mean, theirs.mean, atol=1e-9)
        assert_allclose(ours.covariance, theirs.covariance, atol=1e-9)


def test_classification(client, speakers):
    train, (X, _) = speakers
    classifier = HMMClassifier(GaussianHMM(2, topology="left-right")).fit(*train)
    partitions = [X[:100], [], dask.delayed(list)(X[100:200]), client.submit(list, X[200:])]
    labels = hmmkit.dask.classify(classifier, partitions)
    assert_array_equal(labels, classifier.predict(X), strict=True)


@pytest.mark.parametrize("arguments", [{}, {"transmat_prior": 5, "freeze": ["initial"]}])
def test_em_from_a_given_model(client, corpus, arguments):
    bag = dask.bag.from_sequence(corpus, npartitions=10).map(np.copy)
    assert_same_fit(hmmkit.dask.fit(start(**arguments), bag), start(**arguments).fit(corpus))


def test_partitions_that_are_stacks(client, plane):
    stack = plane.sample(3000, random_state=0)[0].reshape(60, 50, 2).astype(np.float32)
    spread = hmmkit.dask.fit(start(n_iter=3), np.split(stack, 3))
    assert_allclose(spread.report_.objectives, start(n_iter=3).fit(stack).report_.objectives, 1e-5)


def test_starts_race_on_a_sample(client, corpus, monkeypatch):
    monkeypatch.setattr(hmmkit.dask, "SAMPLE_FRAMES", 500)
    spread = hmmkit.dask.fit(GaussianHMM(2), [corpus[:1], [], corpus[1:]], client)
    assert_allclose(spread.means_, GaussianHMM(2).fit(corpus).means_, atol=1e-3)


def test_a_symbol_outside_the_sample_is_learnt(client, monkeypatch):
    monkeypatch.setattr(hmmkit.dask, "SAMPLE_FRAMES", 10)
    partitions = [[[0, 1] * 50], [[0, 1] * 40 + [2] * 20]]
    model = hmmkit.dask.fit(CategoricalHMM(1), partitions)
    assert_allclose(model.emissionprob_, [[0.45, 0.45, 0.1]], atol=1e-4)


def test_an_error_on_a_worker_comes_back(client, corpus, monkeypatch):
    monkeypatch.setattr(hmmkit.dask, "SAMPLE_FRAMES", 100)
    corpus[-1][-1, 0] = np.inf
    with pytest.raises(ValueError, match="partition 1, sequence 29, frame 108: column 0 is inf"):
        hmmkit.dask.fit(start(), [corpus[:30], corpus[30:]])


def test_a_bare_sequence_is_no_partition(client, corpus):
    with pytest.raises(ValueError, match="could be one sequence or several"):
        hmmkit.dask.fit(GaussianHMM(2), corpus[:2])


def test_a_worker_is_killed_in_mid_fit(client, corpus):
    killed = []

    def kill(progress):
        if progress.iteration == 2:
            held = client.has_what()
            victim = max(held, key=lambda worker: len(held[worker]))
            assert held[victim]
            killed.append(client.run(os.getpid, workers=[victim])[victim])
            os.kill(killed[0], signal.SIGKILL)

    partitions = [corpus[first : first + 10] for first in range(0, 60, 10)]
    spread = hmmkit.dask.fit(start(), partitions, on_progress=kill)
    assert len(killed) == 1
    assert_same_fit(spread, start().fit(corpus))
