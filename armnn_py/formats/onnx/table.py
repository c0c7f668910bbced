"""The table of converters. A converter's signature states its operator's inputs and attributes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

#: What an attribute may hold, by its annotation: the types of the value, or of each entry of a list.
_SCALARS = {
    "int": {"int"},
    "float": {"float", "int"},
    "str": {"str"},
    "ConstTensor": {"ConstTensor"},
    "Graph": {"Graph"},
}
_LISTS = {"Ints": _SCALARS["int"], "Floats": _SCALARS["float"], "Strings": _SCALARS["str"]}

Ints = Sequence[int]
Floats = Sequence[float]
Strings = Sequence[str]


class Converter:
    """A function ``(call, *inputs, **attributes)`` that adds an operator's layers and gives its results."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        code, defaults = function.__code__, function.__kwdefaults__ or {}
        self._inputs = code.co_varnames[1 : code.co_argcount]
        self._required_inputs = [
            (index, name)
            for index, name in enumerate(self._inputs)
            if not function.__annotations__[name].endswith(" | None")
        ]
        self._takes_any_number = bool(code.co_flags & inspect.CO_VARARGS)
        #: The name of ``*inputs``, if none of those may be absent.
        self._required_rest: str | None = None
        if self._takes_any_number:
            rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount]
            self._required_rest = None if function.__annotations__[rest].endswith(" | None") else rest
        names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        #: The annotation of each attribute that is understood.
        self.attributes = {name: function.__annotations__[name].removesuffix(" | None") for name in names}
        self._required_attributes = [name for name in names if name not in defaults]

    def fault(self, inputs: Sequence[str], attributes: Mapping[str, Any]) -> str | None:
        """Say how a node is malformed, if it is."""
        if len(inputs) > len(self._inputs) and not self._takes_any_number:
            return f"has {len(inputs)} inputs; expected at most {len(self._inputs)}"
        for index, role in self._required_inputs:
            if index >= len(inputs) or not inputs[index]:
                return f"lacks input {index} ({role})"
        if self._required_rest and "" in inputs[len(self._inputs) :]:
            return f"lacks input {inputs.index('', len(self._inputs))} ({self._required_rest})"
        for name in self._required_attributes:
            if name not in attributes:
                return f"lacks the attribute {name!r}"
        for name, kind in self.attributes.items():
            if name in attributes and not _holds(attributes[name], kind):
                return f"has an attribute {name!r} of the wrong type; expected {kind.lower()}"
        return None


def _holds(value: Any, kind: str) -> bool:
    if kind in _LISTS:
        return isinstance(value, tuple) and all(type(entry).__name__ in _LISTS[kind] for entry in value)
    return type(value).__name__ in _SCALARS[kind]


#: Each operator's converter, by its name; outside the default domain, by ``domain.Name``.
CONVERTERS: dict[str, Converter] = {}


def converts(*names: str) -> Callable[[FunctionT], FunctionT]:
    """Enter a function in the table for these operators."""

    def register(function: FunctionT) -> FunctionT:
        CONVERTERS.update(dict.fromkeys(names, Converter(function)))
        return function

    return register
