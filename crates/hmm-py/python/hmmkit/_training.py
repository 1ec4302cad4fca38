"""From a model's arguments and supplied parameters to a Rust trainer."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._arguments import floats, number, one_of, seed, whole
from ._data import Columns, Data
from ._inference import Inference
from ._native import Trainer
from ._parameters import CHAIN, Values, names_array
from ._reader import Reader, emissions_of
from ._results import Progress, Report
from .emission import Emission, Family

Callback: TypeAlias = Callable[[Progress], object]

LETTERS = "stmcwel"
# What Rust calls the parts that a letter can hold fixed.
PARTS = {"s": "initial", "t": "transitions", "m": "means", "c": "covariances"}


class Extent(NamedTuple):
    """What training must know of all its data before it starts. `highest` is for symbols."""

    frames: float
    width: int
    highest: float = 0


class Plan(NamedTuple):
    """A trainer, and the emissions that it starts from."""

    trainer: Trainer
    emissions: Sequence[Emission]


@dataclass(eq=False, repr=False, kw_only=True)
class Training(Inference):
    n_iter: int | None = None
    tol: float | None = None
    params: str | None = None
    init_params: str | None = None
    topology: Literal["ergodic", "left-right"] = "ergodic"
    with_end: bool = False
    starts: int | None = None
    variance_floor: float | None = None
    startprob_prior: Any = None
    transmat_prior: Any = None
    emission_prior: float | None = None
    stationary: bool = False
    viterbi: bool = False
    plain: bool = False
    verbose: bool = False

    # The number of columns, if the kind of model fixes it.
    _WIDTH: ClassVar[int | None] = None

    def _templates(self, extent: Extent) -> Sequence[Emission]:
        """An emission for each state, whose parameters are to be replaced from the data."""
        raise NotImplementedError

    def _extent(self, data: Data) -> Extent:
        return Extent(data.frames, next((one.shape[1] for one in data.arrays if len(one)), 0))

    def _kept(self) -> Values:
        """The parameters that training starts from."""
        state, letters = vars(self), CHAIN | self._EMISSION
        current = {name: state[name] for name in letters if name in state}
        if self.init_params is not None:
            anew = self._letters("init_params", self.init_params)
            return {name: value for name, value in current.items() if letters[name] not in anew}
        # What was changed in place since the last fit, or is held fixed, counts as supplied.
        kept, frozen = dict(state["_supplied"]), self._frozen_letters()
        for name, value in current.items():
            is_edited = name in state["_fitted"] and not np.array_equal(
                state["_fitted"][name], value
            )
            if is_edited or letters[name] in frozen:
                kept[name] = value
        return kept

    def _letters(self, name: str, given: str) -> set[str]:
        letters, own = set(given), "".join(self._EMISSION.values())
        # Another model's letters are harmless, unless they were meant for this one's emissions.
        if not letters <= set(LETTERS if letters & set(own) else "st"):
            raise ValueError(f"{name} is {given!r}, but this model's letters are {'st' + own!r}")
        return letters

    def _given_emissions(self) -> Sequence[Emission] | None:
        kept = self._kept()
        return self._emissions(kept) if kept.keys() >= self._EMISSION.keys() else None

    def _training_reader(self, columns: Columns) -> Reader:
        """`columns` are those of the data. Emissions that are kept have the first say."""
        if given := self._given_emissions():
            return Reader(given, self._columns() or columns)
        return Reader((), columns, self._WIDTH)

    def _plan(
        self, reader: Reader, sample: Data, extent: Extent, callback: Callback | None = None
    ) -> Plan:
        if not extent.frames:
            raise ValueError("there are no frames to train on")
        kept, options = self._kept(), self._options(extent.frames)
        self._check_frozen_are_kept(kept)
        options["with_end"] &= "endprob_" not in kept
        emissions = self._given_emissions()
        if emissions is None:
            emissions = self._templates(extent)
            if kept.keys() & self._EMISSION.keys():
                emissions = self._completed(kept, emissions, reader, sample, options)
                options["starts"] = None
        elif (options["starts"] or 1) > 1:
            raise ValueError(
                "given emissions are the only start; for more, name them in init_params"
            )

        family, states = emissions[0], len(emissions)
        if kept.keys() & self._EMISSION.keys():
            trainer = Trainer.from_model(self._first_model(reader, emissions), options)
        elif kept or emissions.count(family) < states or not isinstance(family, Family):
            trainer = Trainer.with_chain(self._first_model(reader, emissions), options)
        else:
            trainer = Trainer.of_shape(states, family._description, self._is_in_order(), options)
            # A trainer takes its back end only from a given chain.
            if self.backend not in (None, trainer.backend):
                trainer = Trainer.with_chain(self._first_model(reader, emissions), options)
        return Plan(trainer.on_progress(self._listener(callback)), emissions)

    def _completed(
        self,
        kept: Values,
        templates: Sequence[Emission],
        reader: Reader,
        sample: Data,
        options: dict[str, Any],
    ) -> Sequence[Emission]:
        """Emissions with the parameters that are kept. The others are fitted around those."""
        given = {name: kept[name] for name in self._EMISSION if name in kept}
        held = [PARTS[letter] for name in given if (letter := self._EMISSION[name]) in PARTS]
        first = self._emissions(self._values(templates) | given)
        if first[0].width != templates[0].width:
            raise ValueError(f"X has {templates[0].width} columns, but the model {first[0].width}")
        freezing = options["freezing"] | {"parts": held}
        settings = options | {"freezing": freezing, "max_iterations": None, "plain": None}
        trainer = Trainer.with_chain(self._first_model(reader, first), settings)
        fitted, _ = trainer.fit(sample, None, None, self.n_jobs)
        return self._emissions(self._values(emissions_of(fitted)) | given)

    def _first_model(self, reader: Reader, emissions: Sequence[Emission]) -> _native.Model:
        """It has the parts of the chain that are kept, and Rust's default for the others."""
        values, in_order = dict(self._kept()), self._is_in_order()
        if "transmat_" not in values or (in_order and "startprob_" not in values):
            usual = Trainer.usual_chain(self._states(), in_order)
            values = {"startprob_": usual.initial, "transmat_": usual.transitions} | values
        chain = self._chain(values)
        if in_order and np.tril(chain.transitions, -1).any():
            raise ValueError('topology is "left-right", but the given transitions also go back')
        return reader.model(chain, emissions, self.backend)

    def _is_in_order(self) -> bool:
        one_of("topology", self.topology, ("ergodic", "left-right"))
        return self.topology == "left-right"

    def _frozen_letters(self) -> set[str]:
        own = {*CHAIN.values(), *self._EMISSION.values()}
        return set() if self.params is None else own - self._letters("params", self.params)

    def _frozen(self) -> list[str | int]:
        letters, of_emissions = self._frozen_letters(), set(self._EMISSION.values())
        if letters >= of_emissions:
            return [*(PARTS[letter] for letter in letters - of_emissions), *range(self._states())]
        if "w" in letters:
            raise ValueError(
                f'params is {self.params!r}: "w" can be left out only with "m" and "c"'
            )
        return [PARTS[letter] for letter in letters]

    def _check_frozen_are_kept(self, kept: Values) -> None:
        for name, letter in self._EMISSION.items():
            if letter in self._frozen_letters() and name not in kept:
                raise ValueError(
                    f"params is {self.params!r}, which holds {name.lstrip('_')} fixed, "
                    "so that must be set and left out of init_params"
                )

    def _freezing(self) -> dict[str, Any]:
        frozen = self._frozen()
        return {
            "parts": [part for part in frozen if isinstance(part, str)],
            "states": [whole("freeze", one) for one in frozen if not isinstance(one, str)],
            "stationary": bool(self.stationary),
        }

    def _options(self, frames: float) -> dict[str, Any]:
        def optional(check: Callable[[str, Any], Any], name: str) -> Any:
            return None if (value := getattr(self, name)) is None else check(name, value)

        states, steps, tol = self._states(), optional(whole, "n_iter"), optional(number, "tol")
        if self.plain and (steps is None or tol is not None):
            raise ValueError("plain runs a fixed number of iterations: it needs n_iter and no tol")
        return {
            "freezing": self._freezing(),
            "seed": None if self.random_state is None else seed(self.random_state),
            "starts": optional(whole, "starts"),
            "max_iterations": steps,
            # hmmlearn's is for all the frames together, and is negative to never stop.
            "tolerance": None if tol is None else max(tol, 0.0) / frames,
            "variance_floor": optional(number, "variance_floor"),
            "plain": steps if self.plain else None,
            "initial_prior": pseudocounts("startprob_prior", self.startprob_prior, states),
            "transition_prior": pseudocounts("transmat_prior", self.transmat_prior, states, states),
            "emission_prior": optional(number, "emission_prior"),
            "viterbi": bool(self.viterbi),
            "with_end": bool(self.with_end),
        }

    def _renumber(self, order: list[int]) -> None:
        for name in ("startprob_prior", "transmat_prior"):
            if np.ndim(prior := getattr(self, name)) > 0:
                sizes = [len(order)] * np.ndim(prior)
                setattr(self, name, np.broadcast_to(prior, sizes)[np.ix_(*[order] * len(sizes))])

    def _listener(self, callback: Callback | None) -> Callable[..., object] | None:
        def listen(*fields: Any) -> object:
            progress = Progress(*fields)
            if self.verbose:
                sys.stderr.write("start {:3}, iteration {:4}: {:.6f}\n".format(*progress))
            return callback and callback(progress)

        return listen if callback or self.verbose else None

    def _adopt(
        self, model: _native.Model, report: dict[str, Any] | None, plan: Plan, reader: Reader
    ) -> None:
        keeps_states = self._kept().keys() >= self._EMISSION.keys()
        self._become(
            model.chain,
            emissions_of(model, plan.emissions),
            report_=report and Report._of(report),
            _free_in_fit=report and report["free_parameters"],
            state_names_=self._state_names() if keeps_states else None,
            feature_names_in_=names_array(reader.columns),
        )


def pseudocounts(name: str, concentration: Any, *shape: int) -> Any:
    """What a Dirichlet prior adds to each count, as lists of this shape, or None for nothing."""
    if concentration is None:
        return None
    given = floats(name, concentration)
    if not (given >= 1).all():
        raise ValueError(f"{name} has {given.min()}, but must be at least 1 throughout")
    try:
        counts = np.broadcast_to(given - 1, shape)
    except ValueError:
        raise ValueError(f"{name} has the shape {given.shape}, but needs {shape}") from None
    return counts.tolist() if counts.any() else None
