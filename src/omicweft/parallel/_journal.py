"""Finished fits on disk, for a run that may be cut off.

A fit can hold any estimator, so it is pickled. Others may be able to write to the folder, so each
file is signed with a secret that the user keeps elsewhere, and is unpickled only if that holds.
"""

import hmac
import pickle
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Self

import cloudpickle
import platformdirs

from ..atomic import replacing
from ..errors import warn
from . import _software

_SIGNATURE_BYTES = 32
_LARGEST_FILE = 2**31

type Run = Callable[[Sequence[Any]], Iterator[Any]]


@dataclass
class Journal:
    """Knows a fit by its job, by which batch of the job it is in, and by its place there."""

    folder: Path
    key: bytes = field(repr=False)
    on_resume: Callable[[int, int], object]
    batches: Iterator[int] = field(default_factory=count)

    @classmethod
    def open(cls, folder: Path, job: str, on_resume: Callable[[int, int], object]) -> Self | None:
        try:
            secret = _secret()
        except OSError as error:
            warn(f"This run cannot be resumed if it stops, as it has no key ({error}).")
            return None
        identity = f"{job} {_software.omicweft()} {_software.libraries()}"
        return cls(folder, _sign(secret, identity.encode()), on_resume)

    def run(self, tasks: Sequence[Any], run: Run) -> Iterator[Any]:
        """Each task's result, in order: from its file, or else from `run`."""
        batch = next(self.batches)
        names = [_sign(self.key, f"{batch} {at}".encode()).hex()[:32] for at in range(len(tasks))]
        found = {name for name in names if self._read(name) is not None}
        if found:
            self.on_resume(len(found), len(tasks))
        return self._merged(dict(zip(names, tasks, strict=True)), found, run)

    def _merged(self, tasks: dict[str, Any], found: set[str], run: Run) -> Iterator[Any]:
        fresh = run([task for name, task in tasks.items() if name not in found])
        for name, task in tasks.items():
            # Read again, since all results together need not fit in memory.
            if name in found and (content := self._read(name)) is not None:
                yield pickle.loads(content)
                continue
            [result] = run([task]) if name in found else [next(fresh)]
            self._write(name, cloudpickle.dumps(result))
            yield result
        next(fresh, None)  # lets the workers be released

    def _read(self, name: str) -> bytes | None:
        path = self.folder / name
        try:
            if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
                return None
            whole = path.read_bytes()
        except OSError:
            return None
        signature, content = whole[:_SIGNATURE_BYTES], whole[_SIGNATURE_BYTES:]
        return content if hmac.compare_digest(signature, self._signature(name, content)) else None

    def _write(self, name: str, content: bytes) -> None:
        with replacing(self.folder / name) as scratch:
            scratch.write_bytes(self._signature(name, content) + content)

    def _signature(self, name: str, content: bytes) -> bytes:
        return _sign(_sign(self.key, name.encode()), content)


def _sign(key: bytes, message: bytes) -> bytes:
    return hmac.digest(key, message, "sha256")


def _secret() -> bytes:
    path = platformdirs.user_cache_path("omicweft") / "resume.key"
    if path.exists():
        return path.read_bytes()
    secret = secrets.token_bytes(_SIGNATURE_BYTES)
    with replacing(path) as scratch:
        scratch.touch(0o600)
        scratch.write_bytes(secret)
    return secret
