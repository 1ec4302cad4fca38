"""Writes the NumPy files beside it. Run it in this folder, with NumPy installed."""

import numpy as np

frames = np.arange(12.0).reshape(6, 2)

for name, kind in [("f8", "<f8"), ("f4-big", ">f4"), ("f2", "<f2"), ("i8", "<i8"), ("u1", "u1")]:
    np.save(f"{name}.npy", frames.astype(kind))
np.save("fortran.npy", np.asfortranarray(frames.reshape(2, 3, 2)))
np.save("complex.npy", frames.astype(complex))
np.save("objects.npy", np.array([[1.0], [2.0, 3.0]], dtype=object))
np.savez("stacked.npz", X=frames, lengths=[4, 2], y=["oui", "não"])
np.savez_compressed("padded.npz", X=frames.reshape(2, 3, 2), lengths=[1, 3], y=[7, -1], notes=[0])
np.savez("misfit.npz", X=frames, lengths=[4, 3])
