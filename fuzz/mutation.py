"""Changes one field of a tree of lists, dicts, arrays and objects, to a value that tends to break code."""

import copy
import math

import numpy as np

_WIDTHS = (7, 8, 10, 12, 15, 16, 20, 24, 28, 30, 31, 32, 40, 62, 63, 64)
_FLOATS = (0.0, -0.0, -1.0, 0.5, 1e-45, 1e-38, 1e-20, 1e4, 1e20, 3e38, -3e38, math.inf, -math.inf, math.nan)
_TEXTS = ("", "?", "../x", "\0", '"; ret void; /*', "é" * 300)


def integer(rng, old):
    roll = rng.random()
    if roll < 0.3:
        return rng.choice((0, 0, 1, -1, 2, 3, 4, 5, 8, 9, -2, -9))
    if roll < 0.55:
        return rng.choice((old + 1, old - 1, old * 2, old // 2, -old, old * 17))
    return rng.choice((1, 1, 1, -1)) * (2 ** rng.choice(_WIDTHS) + rng.choice((-1, -1, 0, 1)))


def wrapped(number, dtype):
    """Give what an integer becomes when it is stored in a type."""
    return np.array(number % 2**64, np.uint64).astype(dtype)[()]


def scalar(rng, old, texts=()):
    """Give another value of the same type. ``texts`` are the strings that occur elsewhere."""
    if isinstance(old, bool | np.bool_):
        return type(old)(not old)
    if isinstance(old, np.integer):
        return wrapped(integer(rng, int(old)), old.dtype)
    if isinstance(old, int):
        return integer(rng, old)
    if isinstance(old, float | np.floating):
        with np.errstate(all="ignore"):
            return type(old)(rng.choice((*_FLOATS, float(old) * 2, -float(old))))
    text = rng.choice(texts if texts and rng.random() < 0.7 else _TEXTS)
    return text.encode() if isinstance(old, bytes) and isinstance(text, str) else text


def array(rng, old):
    """Change an element, all elements, or the length."""
    new, roll = np.array(old).ravel(), rng.random()
    if roll < 0.15 or not new.size:
        return np.resize(new, rng.choice((0, 1, max(new.size - 1, 0), new.size + 1, 9)))
    place = rng.randrange(new.size)
    new[slice(None) if roll < 0.3 else place] = scalar(rng, new[place])
    return new.reshape(np.shape(old))


def edit_list(rng, items):
    """Drop, repeat or exchange entries, in place."""
    if not items:
        return
    first, second, roll = rng.randrange(len(items)), rng.randrange(len(items)), rng.random()
    if roll < 0.35:
        del items[first]
    elif roll < 0.7:
        items.insert(first, copy.deepcopy(items[second]))
    elif roll < 0.8:
        del items[:]
    else:
        items.insert(second, items.pop(first))


def _places(node):
    """List each container in a tree with each of its keys."""
    container = vars(node) if hasattr(node, "__dict__") else node
    if isinstance(container, dict | list):
        for key in list(container) if isinstance(container, dict) else range(len(container)):
            yield container, key
            yield from _places(container[key])


def tree(rng, root, is_json=False):
    """Change one place in a tree. In JSON, a value may also turn into one of another type."""
    places = [(parent, key) for parent, key in _places(root) if is_json or parent[key] is not None]
    if not places:
        return
    # Most changes to structure or text are refused at once, and numbers reach furthest.
    weights = [1 if isinstance(p[key], int | float | np.generic | np.ndarray) else 0.15 for p, key in places]
    ((parent, key),) = rng.choices(places, weights)
    old = parent[key]
    if is_json and (old is None or rng.random() < 0.06):
        parent[key] = rng.choice((None, 0, -1, 2**70, 1.5, True, "x", [], [[0]], {}, {"float": "nan"}))
    elif isinstance(old, np.ndarray):
        parent[key] = array(rng, old)
    elif isinstance(old, list):
        edit_list(rng, old)
    elif isinstance(old, int | float | str | bytes | np.generic):
        new = scalar(rng, old, [p[k] for p, k in places if isinstance(p[k], str)])
        parent[key] = (
            {"float": str(new)} if is_json and type(new) is float and not math.isfinite(new) else new
        )
    else:
        parent[key] = None


def size(rng):
    """Give a size that is extreme, but that limits may well admit."""
    return rng.choice((0, 1, 255, 256, 257, 1000, 4097, 32769, 65537, 2**20, 2**22, 2**31 - 1, 2**31, 2**40))


def together(rng, root):
    """Give most places that hold one integer the same new one, so that they still fit each other."""
    if places := [(parent, key) for parent, key in _places(root) if type(parent[key]) is int]:
        parent, key = rng.choice(places)
        old, new = parent[key], size(rng)
        for parent, key in places:
            if parent[key] == old and rng.random() < 0.9:
                parent[key] = new


def turns(rng):
    """Count the changes for one case."""
    return range(rng.choice((1, 1, 1, 2, 2, 3, 5)))


def damaged(rng, data):
    """Truncate bytes, or overwrite a few."""
    if rng.random() < 0.2:
        return data[: rng.randrange(len(data))]
    result = bytearray(data)
    for _ in turns(rng):
        result[rng.randrange(len(data))] = rng.choice((0, 1, 0x7F, 0x80, 0xFF, rng.randrange(256)))
    return bytes(result)
