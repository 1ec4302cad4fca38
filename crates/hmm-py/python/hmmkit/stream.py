"""Sequences that arrive a frame or a chunk at a time.

Each class takes one frame with `push` and several with `extend`. After an error it is as it was.
It keeps the parameters that its model had when it was made.
"""

import copy
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import Floats, RandomState, States, whole
from ._data import Array
from ._results import Path

if TYPE_CHECKING:
    from ._classifier import HMMClassifier
    from ._inference import Inference

__all__ = ["Filter", "Forecast", "LagSmoother", "OnlineViterbi", "RunningClassifier"]


class Filter:
    """Follows a live sequence: the state now, the score so far, and the surprise of each frame.

    Pickle it to go on later.

    >>> from hmmkit import HMM, Chain
    >>> from hmmkit.emission import Normal
    >>> running = Filter(HMM([Normal(0, 1), Normal(5, 1)], Chain.ergodic(2, 0.9)))
    >>> running.extend([0.2, -0.1, 0.3])
    >>> running.push(5.1)
    >>> running.probabilities.round(2).tolist()
    [0.0, 1.0]
    """

    def __init__(self, model: "Inference") -> None:
        compiled, self._model = model._compiled(), copy.copy(model)
        self._model._become(compiled.model.chain, compiled.emissions)
        self._reader, self._native = compiled.reader, _native.Filter(compiled.model)

    def push(self, frame: Any) -> None:
        """Takes one frame."""
        self._native.push(self._reader.frame(frame))

    def extend(self, chunk: Any) -> None:
        """Takes several frames, which is faster than one at a time."""
        self._native.extend(self._reader.read(chunk))

    @property
    def frame_count(self) -> int:
        """The number of frames so far."""
        return self._native.frame_count()

    @property
    def probabilities(self) -> Floats:
        """The probability of each state at the last frame; before any, the initial ones."""
        return self._native.probabilities()

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood of the frames so far, whether or not more follow."""
        return self._native.log_likelihood()

    @property
    def surprise(self) -> float:
        """Minus the log-density of the last frame, given the earlier ones, in nats."""
        return self._native.surprise()

    def finish(self) -> float:
        """The log-likelihood of the sequence if it ends here."""
        return self._native.finish()

    def forecast(self) -> "Forecast":
        """What is expected of the next frame."""
        now = object.__new__(Filter)
        vars(now).update(vars(self), _native=self._native.copy())
        return Forecast(now, 0)

    def __getstate__(self) -> tuple["Inference", bytes]:
        return self._model, self._native.state()

    def __setstate__(self, state: tuple["Inference", bytes]) -> None:
        vars(self).update(vars(Filter(state[0])))
        self._native.resume(state[1])

    def __repr__(self) -> str:
        return f"<Filter after {self.frame_count} frames>"


class Forecast:
    """What is expected of a frame that has not been seen, if the sequence goes on until then.

    Attributes
    ----------
    frame
        The number of the frame.
    probabilities
        The probability of each state at it.
    """

    def __init__(self, now: Filter, steps: int) -> None:
        self._now, self._steps = now, steps
        self.frame, self.probabilities = now._native.forecast(steps)

    def ahead(self, steps: int) -> "Forecast":
        """The forecast for the frame that is this many `steps` later."""
        return Forecast(self._now, self._steps + whole("steps", steps))

    def log_density(self, frame: Any) -> float:
        """The predictive log-density of one candidate for that frame."""
        return self._now._native.log_density(self._now._reader.frame(frame), self._steps)

    def sample(self, n_samples: int = 1, random_state: RandomState = None) -> tuple[Array, States]:
        """Continues the sequence from that frame on, as the model's `sample` starts one."""
        return self._now._model._sample(n_samples, random_state, self.probabilities)

    def __repr__(self) -> str:
        return f"<Forecast of frame {self.frame}: {self.probabilities}>"


class LagSmoother:
    """Gives each frame's state probabilities once `lag` more frames have come."""

    def __init__(self, model: "Inference", lag: int) -> None:
        compiled = model._compiled()
        self._reader = compiled.reader
        self._native = _native.LagSmoother(compiled.model, whole("lag", lag))

    def push(self, frame: Any) -> Floats | None:
        """Takes one frame, and gives the probabilities of the one `lag` before it, if any."""
        return self._native.push(self._reader.frame(frame))

    def extend(self, chunk: Any) -> Floats:
        """The same for several frames, with a row for each that is done."""
        return self._native.extend(self._reader.read(chunk))

    def finish(self) -> Floats:
        """The probabilities of the last `lag` frames, if the sequence ends here."""
        return self._native.finish()


class OnlineViterbi:
    """Gives the states of the best path as soon as no later frame can change them.

    With `max_delay`, it gives each state at most that many frames late. The path is then legal, but
    may not be the best.
    """

    def __init__(self, model: "Inference", max_delay: int | None = None) -> None:
        compiled = model._compiled()
        delay = None if max_delay is None else whole("max_delay", max_delay)
        self._reader, self._native = compiled.reader, _native.OnlineViterbi(compiled.model, delay)

    def push(self, frame: Any) -> States:
        """Takes one frame, and gives the next states of the path that are now decided."""
        return self._native.push(self._reader.frame(frame))

    def extend(self, chunk: Any) -> States:
        """The same for several frames."""
        return self._native.extend(self._reader.read(chunk))

    def finish(self) -> Path:
        """The rest of the path if the sequence ends here, with the log-probability of the whole."""
        return Path(*self._native.finish())


class RunningClassifier:
    """Classifies one sequence while it arrives. A class that cannot emit a frame drops out."""

    def __init__(self, classifier: "HMMClassifier") -> None:
        models, self._reader = classifier._together()
        self._labels = classifier.classes_.tolist()
        self._native = _native.RunningClassifier(models, classifier.priors_)

    def push(self, frame: Any) -> None:
        """Takes one frame."""
        self._native.push(self._reader.frame(frame))

    def extend(self, chunk: Any) -> None:
        """Takes several frames."""
        self._native.extend(self._reader.read(chunk))

    @property
    def label(self) -> Any:
        """The likeliest label so far, or None before any frame or once every class is out."""
        return self._named(self._native.label())

    @property
    def probabilities(self) -> Floats | None:
        """The probability of each class so far, likewise."""
        return self._native.probabilities()

    @property
    def log_likelihoods(self) -> Floats:
        """The log-likelihood of the frames so far under each class."""
        return self._native.log_likelihoods()

    def finish(self) -> Any:
        """What the classifier's `predict` gives for the sequence, if it ends here."""
        return self._named(self._native.finish())

    def _named(self, number: int | None) -> Any:
        return None if number is None else self._labels[number]
