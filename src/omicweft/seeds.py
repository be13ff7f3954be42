"""The one meaning of ``random_state``."""

import numpy as np

from .errors import check_number

type Seed = int | np.random.Generator | np.random.RandomState | None


def as_seed(random_state: Seed) -> int:
    """A whole number as it is; otherwise one drawn from the generator, or afresh for None."""
    if random_state is None or isinstance(
        random_state, np.random.Generator | np.random.RandomState
    ):
        return int((random_state or np.random.default_rng()).random() * 2**31)
    check_number("random_state", random_state, 0, 2**32 - 1, whole=True)
    return int(random_state)
