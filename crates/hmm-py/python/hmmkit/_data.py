"""From the forms in which users hold sequences to arrays that Rust can borrow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import States, integers, not_numbers, whole

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = tuple[str, ...] | None
# A sequence, the start and the stop of some of its frames, and the states that they allow.
Rule: TypeAlias = tuple[int, int, int, tuple[int, ...]]

DOUBLE, SINGLE = np.dtype(np.float64), np.dtype(np.float32)
# Rust checks each borrowed array against every other view of the same array. Beyond this many, it
# is quicker to hide that they are views.
MOST_VIEWS = 256
# An array of fewer bytes is quicker to copy than to borrow.
SHORT = 2048


class Data(NamedTuple):
    """A sequence in each array, or one array that `lengths` cuts. All are 2-D."""

    arrays: list[Array]
    lengths: States | None = None
    rules: Sequence[Rule] = ()

    @property
    def frames(self) -> int:
        return sum(map(len, self.arrays))

    def sizes(self) -> list[int]:
        """The length of each sequence."""
        return list(map(len, self.arrays) if self.lengths is None else self.lengths.tolist())

    def sequences(self) -> list[Array]:
        if self.lengths is None:
            return self.arrays
        return np.split(self.arrays[0], np.cumsum(self.sizes()))[:-1]


@dataclass(frozen=True, eq=False)
class Constrained:
    """A sequence in which only some states are allowed at some frames.

    Pass it wherever a sequence goes. Paths that break a rule count for nothing.

    >>> from hmmkit import HMM, Chain
    >>> from hmmkit.emission import Normal
    >>> model = HMM([Normal(0, 1), Normal(5, 1)], Chain.ergodic(2, 0.7))
    >>> model.predict(Constrained([0.0, 0.1, 4.9, 5.0]).force(0, 1).allow(range(2, 4), [0]))
    array([1, 0, 0, 0])
    """

    sequence: Any
    _rules: tuple[tuple[int, int, tuple[int, ...]], ...] = ()

    def allow(self, frames: range, states: Iterable[int]) -> "Constrained":
        """Allows only these `states` at these `frames`. Where rules overlap, all of them hold."""
        if not isinstance(frames, range) or frames.step != 1:
            raise TypeError(f"frames is {frames!r}, but must be a range of consecutive frames")
        start, stop = whole("the first frame", frames.start), whole("the stop", frames.stop)
        rule = start, stop, tuple(whole("a state", state) for state in states)
        return Constrained(self.sequence, (*self._rules, rule))

    def force(self, frame: int, state: int) -> "Constrained":
        """Allows only one state at one frame."""
        return self.allow(range(frame, frame + 1), [state])


def columns_of(X: Any) -> Columns:
    """The names of the columns, if X is a DataFrame or holds some, and they are text."""
    if isinstance(X, Constrained):
        return columns_of(X.sequence)
    if _is_collection(X):
        return columns_of(next(iter(X), None))
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def gather(X: Any, lengths: Any, width: int | None, columns: Columns, many: bool) -> Data:
    """The sequences of X, in their own types of number.

    With `many`, X is known to be a collection of sequences, so each row of a matrix is one.
    """
    if lengths is not None:
        stack = _frames("X", X, columns)
        return Data([stack], as_lengths(lengths))
    if isinstance(X, Constrained):
        return _each([X], columns)
    if _is_collection(X) and (many or _holds_sequences(X, width)):
        return _stacked(X) or _each(X, columns)
    if many and columns and set(columns) <= set(columns_of(X) or ()):
        raise ValueError("X is one table of frames; give its lengths, or a list of sequences")
    values = _numbers("X", X, None if many else columns)
    if values.ndim == 3 or (many and values.ndim == 2):
        count, length = values.shape[:2]
        stack = values.reshape(count * length, *values.shape[2:])
        return Data([_frames("X", stack, None)], np.full(count, length, np.intp))
    if many:
        raise ValueError(f"X is {values.ndim}-D, but must hold several sequences")
    return Data([_frames("X", values, None)])


def as_floats(data: Data) -> Data:
    """The same in one precision and in C order. Only arrays that are not so already are copied."""
    precision = SINGLE if all(array.dtype == SINGLE for array in data.arrays) else DOUBLE
    arrays = [
        array if array.dtype == precision and is_plain(array) else array.astype(precision, "C")
        for array in data.arrays
    ]
    if len(arrays) > MOST_VIEWS:
        arrays = [array if array.base is None else np.asarray(array.data) for array in arrays]
    return Data(arrays, None if data.lengths is None else as_lengths(data.lengths), data.rules)


def is_plain(array: Array) -> bool:
    flags = array.flags
    return flags.c_contiguous and flags.aligned


def as_lengths(lengths: Any) -> States:
    """Rust checks their signs and their sum."""
    given = np.asarray(lengths)
    if given.dtype == np.intp and given.ndim == 1 and is_plain(given):
        return given
    return integers("lengths", given, least=0)


def _is_collection(X: Any) -> bool:
    """Whether X is a list, or a 1-D array or Series of objects."""
    if isinstance(X, list | tuple):
        return True
    return getattr(X, "ndim", None) == 1 and getattr(X, "dtype", None) == np.dtype(object)


def _holds_sequences(X: Any, width: int | None) -> bool:
    """Whether the items of a collection are sequences, as opposed to the frames of one."""
    first = next(iter(X), 0)
    if np.ndim(first) > 1 or any(isinstance(item, Constrained) for item in X):
        return True
    if np.ndim(first) == 0:
        return False
    sizes = {len(item) if hasattr(item, "__len__") else 1 for item in X}
    if len(sizes) > 1:
        return True
    if sizes <= {1, width}:
        return False
    if width is not None or isinstance(first, list | tuple):
        return width == 1
    if len(X) > (size := sizes.pop()):
        raise ValueError(
            f"X could be {len(X)} frames of {size} columns, or as many sequences of one column; "
            "pass np.array(X) for the first, or np.array(X)[..., None] for the second"
        )
    return True


def _stacked(sequences: Any) -> Data | None:
    """Many short arrays of one kind as one, with no loop in Python. None for any other list."""
    count = len(sequences)
    if count <= MOST_VIEWS or set(map(type, sequences)) != {np.ndarray}:
        return None
    dtype, *others = set(map(attrgetter("dtype"), sequences))
    size = sum(map(attrgetter("nbytes"), sequences))
    if others or dtype.kind not in "biuf" or size > SHORT * count:
        return None
    try:
        stack = _frames("X", np.concatenate(list(sequences)), None)
    except ValueError:
        # The general way names the sequence whose shape is wrong.
        return None
    return Data([stack], np.fromiter(map(len, sequences), np.intp, count))


def _each(sequences: Iterable[Any], columns: Columns) -> Data:
    arrays: list[Array] = []
    rules: list[Rule] = []
    for index, sequence in enumerate(sequences):
        while isinstance(sequence, Constrained):
            rules += [(index, *rule) for rule in sequence._rules]
            sequence = sequence.sequence
        is_ready = (
            type(sequence) is np.ndarray and sequence.ndim == 2 and sequence.dtype.kind == "f"
        )
        arrays.append(sequence if is_ready else _frames(f"X[{index}]", sequence, columns))
    return Data(arrays, None, rules)


def _frames(name: str, sequence: Any, columns: Columns) -> Array:
    values = _numbers(name, sequence, columns)
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} is {values.ndim}-D, but a sequence is 1-D or 2-D")
    return values[:, None] if values.ndim == 1 else values


def _numbers(name: str, given: Any, columns: Columns) -> Array:
    """An array of real numbers, with NaN for whatever marks a missing one."""
    first: Any = given[0] if isinstance(given, list | tuple) and given else None
    if columns and hasattr(first, "to_frame"):
        # Series are rows with names, so they go into a DataFrame.
        given = first.to_frame().__class__(list(given))
    if columns and (names := columns_of(given)) and names != columns:
        if absent := [column for column in columns if column not in names]:
            raise ValueError(f"{name} lacks the model's columns {absent}; it has {list(names)}")
        given = given[list(columns)]
    try:
        given = np.ma.asarray(given) if isinstance(first, np.ma.MaskedArray) else given
        values = np.asarray(given)
        if values.dtype == object:
            marks = [type(value).__name__ == "NAType" for value in values.flat]
            values = np.where(np.reshape(marks, values.shape), np.nan, values).astype(DOUBLE)
    except (TypeError, ValueError, OverflowError) as error:
        raise not_numbers(name, error) from None
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} holds {values.dtype}, but must hold real numbers")
    return np.where(given.mask, np.nan, values) if np.ma.is_masked(given) else values
