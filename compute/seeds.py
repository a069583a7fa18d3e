"""Random numbers that depend on a seed and on what they are for, and on nothing else in the net."""

from hashlib import blake2b

import numpy as np


def digest(*parts: object) -> bytes:
    """A hash of values that their repr identifies. Unlike `hash`, it is the same in every process."""
    return blake2b(ascii(parts).encode(), digest_size=16).digest()


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(digest(seed, *purpose)))
