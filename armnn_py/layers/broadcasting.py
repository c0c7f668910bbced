"""NumPy's rule for combining shapes."""

from __future__ import annotations

from itertools import zip_longest


def broadcast_shape(*shapes: tuple[int, ...]) -> tuple[int, ...] | None:
    """Give the shape that all stretch to, or ``None`` if they do not fit together."""
    result = []
    for sizes in zip_longest(*map(reversed, shapes), fillvalue=1):
        stretched = set(sizes) - {1}
        if len(stretched) > 1:
            return None
        result.append(stretched.pop() if stretched else 1)
    return tuple(reversed(result))
