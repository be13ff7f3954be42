"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable, Mapping


def listed(names: Iterable[object], most: int = 12) -> str:
    """``a, b and c``, or ``a, b and 7 more``."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def ranged(values: float | Iterable[float] | Mapping[str, float]) -> str:
    """``3 to 7``, from some values or a setting by layer; ``3`` if they are all equal."""
    values = values.values() if isinstance(values, Mapping) else values
    found = sorted(values) if isinstance(values, Iterable) else [values]
    return " to ".join(dict.fromkeys(f"{value:,g}" for value in (found[0], found[-1])))


def layers_were(layers: list[str]) -> str:
    """How a sentence about one layer, or several, begins."""
    return f"The layer {layers[0]} was" if len(layers) == 1 else f"The layers {listed(layers)} were"
