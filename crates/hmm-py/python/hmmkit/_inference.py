"""The questions that a model answers."""

import copy
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np

from . import _native
from ._arguments import Floats, RandomState, States, floats, integers, one_of, seed, whole
from ._data import Array
from ._native import Chain
from ._parameters import Parameters
from ._results import Filtered, Path
from .stream import Filter, Forecast

Self = TypeVar("Self", bound="Inference")


@dataclass(eq=False, repr=False, kw_only=True)
class Inference(Parameters):
    algorithm: Literal["viterbi", "map"] = "viterbi"
    random_state: RandomState = None

    def score(self, X: Any, lengths: Any = None) -> float:
        """The log-likelihood of all the sequences. It is -inf if one is impossible."""
        compiled = self._compiled()
        return compiled.model.log_likelihood(compiled.reader.read(X, lengths), self.n_jobs)

    def score_samples(self, X: Any, lengths: Any = None) -> tuple[float, Floats]:
        """The results of `score` and of `predict_proba`, from one pass."""
        compiled = self._compiled()
        return compiled.model.smooth(compiled.reader.read(X, lengths), self.n_jobs)

    def predict_proba(self, X: Any, lengths: Any = None) -> Floats:
        """The probability of each state at each frame, given the whole of its sequence."""
        return self.score_samples(X, lengths)[1]

    def decode(self, X: Any, lengths: Any = None, algorithm: str | None = None) -> Path:
        """A log-probability, and a state for each frame.

        "viterbi" gives the likeliest path and its log-probability. "map" gives the likeliest state
        of each frame, which may string together states that the chain cannot, and the
        log-likelihood. The default is the model's `algorithm`.
        """
        compiled = self._compiled()
        decoders = {"viterbi": compiled.model.viterbi, "map": compiled.model.likeliest_states}
        one_of("algorithm", algorithm := algorithm or self.algorithm, decoders)
        return Path(*decoders[algorithm](compiled.reader.read(X, lengths), self.n_jobs))

    def predict(self, X: Any, lengths: Any = None) -> States:
        """The states of `decode`."""
        return self.decode(X, lengths).states

    def filter(self, X: Any, lengths: Any = None) -> Filtered:
        """The state probabilities and the score so far at each frame, without looking ahead."""
        compiled = self._compiled()
        return Filtered(*compiled.model.filter(compiled.reader.read(X, lengths), self.n_jobs))

    def forecast(self, X: Any) -> Forecast:
        """What is expected of the frame after one sequence."""
        running = Filter(self)
        running.extend(X)
        return running.forecast()

    def best_paths(self, X: Any, count: int) -> list[Path]:
        """The `count` likeliest paths through one sequence, best first; or all, if fewer."""
        compiled = self._compiled()
        paths = compiled.model.best_paths(compiled.reader.read(X), whole("count", count))
        return [Path(*path) for path in paths]

    def sample_paths(self, X: Any, count: int, random_state: RandomState = None) -> list[Path]:
        """Draws `count` paths through one sequence, each with its probability given the frames."""
        compiled, count = self._compiled(), whole("count", count)
        paths = compiled.model.sample_paths(
            compiled.reader.read(X), count, self._seed(random_state)
        )
        return [Path(*path) for path in paths]

    def expected_transitions(self, X: Any) -> Floats:
        """Entry (i, j) is the expected number of moves from state i to state j in one sequence."""
        compiled = self._compiled()
        return compiled.model.expected_transitions(compiled.reader.read(X))

    def smooth_pairs(self, X: Any) -> _native.Pairs:
        """Item t has the joint probabilities of the states at frames t and t + 1 of one sequence.

        Each is computed when it is asked for.
        """
        compiled = self._compiled()
        return compiled.model.smooth_pairs(compiled.reader.read(X))

    def smooth_each(self, X: Any, visit: Callable[[int, Floats], object]) -> float:
        """Hands each frame's number and its row of `predict_proba` to `visit`, and keeps no table.

        It stops if `visit` returns True. The result is the log-likelihood.
        """
        compiled = self._compiled()
        return compiled.model.smooth_each(compiled.reader.read(X), visit)

    def sample(
        self, n_samples: int = 1, random_state: RandomState = None, currstate: int | None = None
    ) -> tuple[Array, States]:
        """Draws frames and their states, from `currstate` on. They are fewer if the chain ends."""
        initial = None
        if currstate is not None:
            initial = np.zeros(self._states())
            initial[whole("currstate", currstate, most=self._states() - 1)] = 1
        return self._sample(n_samples, random_state, initial)

    def sample_lagged(
        self, inputs: Any, n_samples: int, random_state: RandomState = None
    ) -> tuple[Array, States]:
        """Draws the outputs of an autoregressive model. `inputs` are those of its first frame."""
        count, first = whole("n_samples", n_samples), floats("inputs", inputs).ravel().tolist()
        return self._compiled().model.sample(count, self._seed(random_state), None, first)

    def reordered(self: Self, order: Sequence[int]) -> Self:
        """A copy with state `order[k]` as state k."""
        compiled, states = self._compiled(), integers("order", order, least=0).tolist()
        chain, names = compiled.model.reordered(states).chain, self._state_names()
        names = names and [names[state] for state in states]
        model = copy.copy(self)
        emissions = [compiled.emissions[state] for state in states]
        model._become(chain, emissions, state_names_=names, report_=None)
        supplied = vars(self)["_supplied"].keys() & vars(model).keys()
        vars(model)["_supplied"] = {name: vars(model)[name] for name in supplied}
        model._renumber(states)
        return model

    def _renumber(self, order: list[int]) -> None:
        """Puts the arguments that name states in this new order."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, which `hmmkit.load`, Rust and the command line read."""
        _native.save(path, [self._savable()], [self._state_names()], self._columns(), None)

    def _savable(self) -> _native.Model:
        compiled = self._compiled()
        if densities := compiled.reader.densities:
            raise ValueError(f"a model file cannot hold {densities[0]!r}; pickle the model instead")
        return compiled.model

    def _seed(self, random_state: RandomState) -> int:
        return seed(self.random_state if random_state is None else random_state)

    def _sample(
        self, n_samples: int, random_state: RandomState, initial: Floats | None
    ) -> tuple[Array, States]:
        compiled, count = self._compiled(), whole("n_samples", n_samples)
        first = self._seed(random_state)
        if not compiled.reader.densities:
            start = None if initial is None else initial.tolist()
            return compiled.model.sample(count, first, start, None)
        chain = compiled.model.chain
        start = chain.initial if initial is None else initial
        states = Chain(chain.transitions, start, chain.end)._sample(count, first)
        generator, counts = (
            np.random.default_rng(first),
            np.bincount(states, minlength=chain.states),
        )
        draws = [
            emission._draw(max(frames, 1), seed(generator))[:frames]
            for emission, frames in zip(compiled.emissions, counts.tolist(), strict=True)
        ]
        frames = np.empty((len(states), draws[0].shape[1]))
        frames[np.argsort(states, kind="stable")] = np.concatenate(draws)
        return frames, states
