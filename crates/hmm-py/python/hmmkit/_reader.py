"""How data reaches the emissions: families see its frames, and callables are tabulated first."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arguments import floats
from ._data import DOUBLE, SINGLE, Array, Columns, Data, as_floats, as_lengths, gather, is_plain
from .emission._callables import Density, Precomputed
from .emission._family import Emission, Family, from_description


class Reader:
    """Reads data for some emissions, and builds the Rust models that take it."""

    def __init__(
        self, emissions: Iterable[Emission], columns: Columns, width: int | None = None
    ) -> None:
        emissions = list(emissions)
        self.columns = columns
        self.densities = list(dict.fromkeys(one for one in emissions if isinstance(one, Density)))
        self.width = next((one.width for one in emissions if one.width is not None), width)
        self._has_families = any(isinstance(one, Family) for one in emissions)
        self._is_table = not self._has_families and Precomputed.is_table(self.densities)

    def model(
        self, chain: _native.Chain, emissions: Sequence[Emission], backend: str | None
    ) -> _native.Model:
        column: dict[Emission, int] = {
            density: index for index, density in enumerate(self.densities)
        }
        states = [one._description if isinstance(one, Family) else column[one] for one in emissions]
        width = (self._has_families and self.width) or 0
        return _native.Model(chain, states, (width, len(self.densities))).with_backend(backend)

    def read(self, X: Any, lengths: Any = None, many: bool = False) -> Data:
        # The usual small call cannot afford the general way.
        if type(X) is np.ndarray and not (many or self.densities):
            precision, frames = X.dtype, X[:, None] if X.ndim == 1 else X
            if frames.ndim == 2 and (precision is DOUBLE or precision is SINGLE) and is_plain(X):
                cuts = None if lengths is None else as_lengths(lengths)
                return tuple.__new__(Data, ([frames], cuts, ()))
        data = gather(X, lengths, self.width, self.columns, many)
        return as_floats(self._tabulated(data) if self.densities else data)

    def frame(self, frame: Any) -> list[float]:
        """One frame: a number, or a number for each column."""
        if self.columns and hasattr(frame, "to_frame"):
            frame = frame.to_frame().T
        elif not self.densities and isinstance(frame, float):
            return [frame]
        else:
            frame = np.asanyarray(frame)
            if frame.ndim > 1:
                raise ValueError(f"a frame is 1-D, not {frame.ndim}-D; `extend` takes several")
            frame = frame.reshape(1, -1)
        row: list[float] = self.read(frame).arrays[0][0].tolist()
        return row

    def _tabulated(self, data: Data) -> Data:
        arrays = [array for array in data.arrays if len(array)]
        if not arrays:
            return data
        for index, array in enumerate(data.arrays):
            found, expected = array.shape[1], self.width or arrays[0].shape[1] or 1
            if len(array) and found != expected:
                raise ValueError(
                    f"sequence {index}: found {found} columns, but expected {expected}"
                )
        frames = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
        lengths = np.array(data.sizes(), np.intp) if data.lengths is None else data.lengths
        return Data([self._widened(frames)], lengths, data.rules)

    def _widened(self, frames: Array) -> Array:
        own = floats("X", frames if self._has_families else frames[:, :0])
        if self._is_table:
            is_finite = np.isfinite(frames.min()) and np.isfinite(frames.max())
            return frames if is_finite else _native.widened(own, floats("X", frames))
        missing = np.isnan(frames).all(axis=1)
        present = np.flatnonzero(~missing) if missing.any() else slice(None)
        # Arithmetic in a narrow type would wrap round or underflow.
        wide = DOUBLE if frames.dtype.kind == "f" else np.int64
        observed = frames[present].astype(wide, copy=False)
        observed.flags.writeable = False
        table = np.zeros((len(self.densities), len(frames)))
        if len(observed):
            for column, density in zip(table, self.densities, strict=True):
                column[present] = density._log_densities(observed)
        return _native.widened(own, table.T)


def emissions_of(model: _native.Model, before: Sequence[Emission] = ()) -> list[Emission]:
    """The emissions of a Rust model. Callables come from those that it was made from."""
    return [
        before[state] if description is None else from_description(description)
        for state, description in enumerate(model.families())
    ]
