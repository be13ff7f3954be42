"""Keep libraries' tracebacks and advice away from users."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged or foreign file into a refusal."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except PermissionError as error:
        raise InputError(
            f"{path.name} cannot be opened: close it in other programs and check its permissions."
        ) from error
    except MemoryError as error:
        raise InputError(f"{path.name} does not fit in memory: keep fewer features.") from error
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        raise InputError(
            f"{path.name} is damaged, cut short or not {kind}: copy it again, or save it as {kind}."
        ) from error


@contextmanager
def quietly() -> Iterator[None]:
    """Hide what anndata and mudata say about repeated names and their own future."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
