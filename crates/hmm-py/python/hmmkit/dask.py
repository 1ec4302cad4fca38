"""Classification and training on Dask's distributed scheduler. It needs `hmmkit[dask]`.

A corpus is a Bag of sequences, or a list of partitions. A partition is a list or a 3-D array of
sequences, and may be delayed or a future. If a worker dies, Dask computes its partitions again,
unless they were scattered.
"""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from dask.bag import Bag
from dask.base import is_dask_collection
from distributed import Client, get_client

from . import _native
from ._base import BaseHMM
from ._classifier import HMMClassifier
from ._data import Array, Data, as_floats, columns_of
from ._reader import Reader, emissions_of
from ._training import Callback, Extent
from .emission import Emission

__all__ = ["classify", "fit"]

Model = TypeVar("Model", bound=BaseHMM)

# The frames that come to the client, for starts to race on and floors to take their scale from.
SAMPLE_FRAMES = 100_000
# The expectations that one task merges.
FAN_IN = 8


def classify(classifier: HMMClassifier, corpus: Any, client: Client | None = None) -> Array:
    """The classifier's `predict` for every sequence, in order."""
    client = client or get_client()
    labels = _map(client, HMMClassifier.predict, classifier, _partitions(client, corpus))
    return np.concatenate(client.gather(labels))


def fit(
    model: Model, corpus: Any, client: Client | None = None, *, on_progress: Callback | None = None
) -> Model:
    """The model's `fit`, with each E-step mapped over the partitions and merged in a fixed order.

    The partitions stay on the workers. Only a sample of them, and then one set of statistics for
    each iteration, come to the client.
    """
    client = client or get_client()
    given = _partitions(client, corpus)
    reader = model._training_reader(_submit(client, columns_of, given[0]).result())
    parts = _map(client, _read, reader, given)
    del given
    extents = client.gather(_map(client, type(model)._extent, model, parts))
    frames, widths, highest = zip(*extents, strict=True)
    extent = Extent(sum(frames), max(widths), max(highest))

    share = SAMPLE_FRAMES / max(extent.frames, 1)
    samples = client.gather(_map(client, _sample, share, parts))
    sample = as_floats(Data([sequence for some in samples for sequence in some]))
    plan = model._plan(reader, sample, extent, on_progress)

    def expect(current: _native.Model) -> bytes:
        emissions = emissions_of(current, plan.emissions)
        step = _Step(reader, current.chain, emissions, model.n_jobs, model.backend)
        level = _map(client, _Step.expect, step, parts)
        while len(level) > 1:
            groups = (level[first : first + FAN_IN] for first in range(0, len(level), FAN_IN))
            level = [_submit(client, _merge, *group) for group in groups]
        expectation: bytes = level[0].result()
        return expectation

    model._adopt(*plan.trainer.fit_spread(sample, expect, model.n_jobs), plan, reader)
    return model


@dataclass
class _Step:
    """A model on its way to the workers."""

    reader: Reader
    chain: _native.Chain
    emissions: Sequence[Emission]
    n_jobs: int | None
    backend: str | None

    def expect(self, part: Data) -> bytes:
        # Arrays that came over the network may not be aligned.
        model, part = self.reader.model(self.chain, self.emissions, self.backend), as_floats(part)
        return model.expect(part, self.n_jobs)


def _merge(first: bytes, *others: bytes) -> bytes:
    return _native.merge(first, others)


def _read(reader: Reader, part: Any) -> Data:
    if getattr(part, "ndim", None) == 2:
        raise ValueError("a 2-D partition could be one sequence or several; pass a list of them")
    data = reader.read(part, many=True)
    if data.rules:
        raise ValueError("a spread fit cannot take Constrained sequences")
    return data


def _sample(share: float, part: Data) -> list[Array]:
    """About this share of the frames: evenly spaced sequences or, if they are few, their starts."""
    sequences = part.sequences()
    picked = sequences[:: max(1, min(math.floor(1 / share), len(sequences)))]
    kept = share * part.frames / max(sum(map(len, picked)), 1)
    return [one if kept > 0.5 else one[: math.ceil(kept * len(one))].copy() for one in picked]


def _partitions(client: Client, corpus: Any) -> list[Any]:
    if isinstance(corpus, Bag):
        corpus = corpus.to_delayed()
    elif is_dask_collection(corpus):
        # Its chunks could cut through a sequence.
        raise TypeError(f"the corpus is a {type(corpus).__name__}, but must be a Bag or a list")
    parts = list(corpus)
    if not parts:
        raise ValueError("the corpus has no partitions")
    return [client.compute(part) if is_dask_collection(part) else part for part in parts]


def _map(client: Client, work: Callable[[Any, Any], Any], shared: Any, parts: list[Any]) -> Any:
    """Futures of `work(shared, part)`. What is shared travels once."""
    shared = _submit(client, copy.copy, shared)
    return [_submit(client, _on_partition, work, shared, *part) for part in enumerate(parts)]


def _on_partition(work: Callable[[Any, Any], Any], shared: Any, index: int, part: Any) -> Any:
    try:
        return work(shared, part)
    except ValueError as error:
        raise ValueError(f"partition {index}, {error}") from error


def _submit(client: Client, function: Callable[..., Any], *arguments: Any) -> Any:
    # Dask would otherwise hash every argument, to name the task.
    return client.submit(function, *arguments, pure=False)
