from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hmmkit import HMM
from hmmkit.emission import Gaussian, Normal


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def speakers(root):
    """The utterances and their speakers, to train on and to test on."""

    def read(part):
        table = pd.read_csv(root / f"examples/data/japanese-vowels-{part}.csv")
        groups = [group for _, group in table.groupby("id")]
        return [one.iloc[:, 2:] for one in groups], np.array([one.label.iloc[0] for one in groups])

    return read("train"), read("test")


@pytest.fixture
def levels():
    """A model of one column."""
    return HMM([Normal(0, 1), Normal(3, 1.5)], [[0.9, 0.1], [0.2, 0.8]], [0.6, 0.4])


@pytest.fixture
def plane():
    """A model of two columns."""
    states = [Gaussian([0, 0], [[1, 0.3], [0.3, 1]]), Gaussian([3, -2], [[2, 0], [0, 0.5]])]
    return HMM(states, [[0.9, 0.1], [0.2, 0.8]])
