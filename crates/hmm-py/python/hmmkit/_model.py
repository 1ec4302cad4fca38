"""The model that takes any emissions."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ._base import BaseHMM
from ._data import Columns
from ._native import Chain
from ._parameters import Values
from ._reader import Reader
from ._training import Extent
from .emission import Density, Emission, Family
from .emission._callables import Precomputed, as_emission

# The parameter that each argument of the chain sets.
GIVEN = {"transitions": "transmat_", "initial": "startprob_", "end": "endprob_"}


@dataclass(eq=False, repr=False)
class HMM(BaseHMM):
    """A model with any emissions. See `BaseHMM` for the other arguments.

    Parameters
    ----------
    emissions
        One for each state: a family of `hmmkit.emission`, a frozen distribution of SciPy, a density
        function, or a pair of that and its keyword arguments. `fit` starts from these. Or one
        family, as the template of `n_components` states that `fit` takes from the data.
    transitions, initial, end
        As for a `Chain`. `transitions` may also be one.
    freeze
        What training leaves alone: states, "initial", "transitions", "means" or "covariances".

    Attributes
    ----------
    emissions_
        The emission of each state, as given or as fitted. Its letter is "e".

    Examples
    --------
    >>> from hmmkit.emission import Normal, Poisson
    >>> model = HMM([Normal(0, 1), Normal(5, 1)], [[0.9, 0.1], [0.2, 0.8]])
    >>> model.predict([0.3, -0.5, 4.6, float("nan"), 5.5])
    array([0, 0, 1, 1, 1])
    >>> fitted = HMM(Poisson(), n_components=2).fit([1, 0, 2, 1, 30, 28, 32])
    >>> [round(state.rate) for state in fitted.emissions_]
    [1, 30]
    """

    emissions: Any
    transitions: Any = None
    initial: Any = None
    _: KW_ONLY
    end: Any = None
    n_components: int | None = None
    freeze: Sequence[str | int] | str | int = ()

    _EMISSION: ClassVar[dict[str, str]] = {"emissions_": "e"}

    def __post_init__(self) -> None:
        if TYPE_CHECKING:
            self.emissions_: tuple[Any, ...]
        if not self._absent():
            self._compiled()

    @classmethod
    def precomputed(cls, transitions: Any, initial: Any = None, **arguments: Any) -> "HMM":
        """A model whose data is a table of log-likelihoods, with a column for each state.

        In the table, -inf is legal and NaN is an error.

        >>> table = [[-0.1, -3.0], [-2.0, -0.2], [float("-inf"), -0.1]]
        >>> HMM.precomputed(Chain.left_to_right(2, 0.5)).predict(table)
        array([0, 1, 1])
        """
        states = transitions.states if isinstance(transitions, Chain) else len(transitions)
        return cls(Precomputed.table(states), transitions, initial, **arguments)

    def __setattr__(self, name: str, value: Any) -> None:
        previous = vars(self).get(name)
        super().__setattr__(name, value)
        if name == "emissions":
            super().__setattr__("emissions_", None if isinstance(value, Family) else value)
        elif name == "transitions" and isinstance(value, Chain):
            self._supply(transmat_=value.transitions, startprob_=value.initial, endprob_=value.end)
        elif name in GIVEN and (value is not None or previous is not None):
            self._supply(**{GIVEN[name]: value})

    def _supply(self, **parameters: Any) -> None:
        for name, value in parameters.items():
            super().__setattr__(name, value)

    def _renumber(self, order: list[int]) -> None:
        super()._renumber(order)
        parts = [part if isinstance(part, str) else order.index(part) for part in self._freeze()]
        self.freeze = tuple(parts)
        if not isinstance(self.emissions, Family):
            chain = {"transitions": self.chain, "initial": None, "end": None}
            vars(self).update(chain, emissions=self.emissions_)

    def _converted(self, name: str, value: Any) -> Any:
        if name != "emissions_":
            return super()._converted(name, value)
        if isinstance(value, str | type) or not hasattr(value, "__iter__"):
            raise TypeError(f"emissions is {value!r}, but must be a list, or one built-in family")
        if not (emissions := list(value)):
            raise ValueError("there are no emissions")
        return tuple(as_emission(f"emissions[{state}]", one) for state, one in enumerate(emissions))

    def _states(self) -> int:
        if self.n_components is not None:
            return super()._states()
        for name in ("emissions_", "transmat_"):
            if name in vars(self):
                return len(vars(self)[name])
        raise ValueError("with one family for all states, give n_components or transitions")

    def _emissions(self, values: Values) -> Sequence[Emission]:
        emissions: Sequence[Emission] = values["emissions_"]
        if len(emissions) != self._states():
            raise ValueError(f"there are {len(emissions)} emissions for {self._states()} states")
        return emissions

    def _values(self, emissions: Sequence[Any]) -> dict[str, Any]:
        return {"emissions_": tuple(emissions)}

    def _templates(self, extent: Extent | None = None) -> Sequence[Emission]:
        if isinstance(self.emissions, Family):
            return [self.emissions] * self._states()
        templates = self._emissions(vars(self))
        if any(isinstance(template, Density) for template in templates):
            raise ValueError('init_params has "e", but a callable cannot be taken from the data')
        return templates

    def _training_reader(self, columns: Columns) -> Reader:
        if self._given_emissions():
            return super()._training_reader(columns)
        return Reader(self._templates(), columns)

    def _freeze(self) -> list[str | int]:
        return [self.freeze] if isinstance(self.freeze, str | int | np.integer) else [*self.freeze]

    def _frozen(self) -> list[str | int]:
        return [*super()._frozen(), *self._freeze()]
