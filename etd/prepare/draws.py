"""Random numbers that depend on what they are drawn for, and not on its position in a table.

A meter, or one of its days, gets the same number in every experiment with the same seed, whatever
else the experiments hold. That is why two experiments that differ in one setting can be compared
on the same test rows.
"""

import zlib

import numpy as np
import pandas as pd


def uniform_for(keys: pd.DataFrame, purpose: str, seed: int, repeat: int) -> np.ndarray:
    """A number in [0, 1) for each row of `keys`. Equal rows get equal numbers."""
    salted = keys.assign(salt=f"{purpose} {seed} {repeat}")
    combined = pd.util.hash_pandas_object(salted, index=False).to_numpy()
    # Hashing again mixes the columns' hashes. A float holds 53 of the 64 bits.
    return (pd.util.hash_array(combined) >> np.uint64(11)) / 2**53


def generator_for(meter_id: str, purpose: str, seed: int, repeat: int) -> np.random.Generator:
    """A random generator that belongs to one meter and one purpose."""
    names = (zlib.crc32(name.encode()) for name in (meter_id, purpose))
    return np.random.default_rng([seed, repeat, *names])
