"""Tells whether the Python objects that a module can reach are as they were: its attributes, parts, hooks and so on."""

from __future__ import annotations

import logging
import operator
import sys
import sysconfig
from collections import deque
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import chain
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, torch.dtype, torch.device)
_SEQUENCES = (list, set, deque)
_LIBRARIES = (sysconfig.get_path("stdlib"), *torch.__path__)
_DERIVED = {"_flat_weights", "_flat_weight_refs"}
"""A recurrent layer keeps these in step with its parameters."""
_UNSET = object()


class Snapshot:
    """It knows parameters and buffers by their names alone, since a compiled module takes those as arguments."""

    def __init__(self, module: torch.nn.Module) -> None:
        self._dictionaries: list[dict[Any, Any]] = []
        self._sequences: list[Any] = []
        self._cells: list[CellType] = []
        self._globals: list[tuple[dict[str, Any], str]] = []
        self._arrays: list[Any] = []
        self._tensors: list[torch.Tensor] = []
        self._classes: list[type] = []
        self._seen: dict[int, int] = {}
        self._alive: list[object] = []
        self._weights = {id(x) for part in module.modules() for x in (part._parameters, part._buffers)}
        self.key: Hashable = tuple(self._describe(module))
        """Equal for two snapshots of the same state."""
        self._lengths, self._objects, self._bytes = self._read()
        self._copies: list[tuple[Any, Any]] = [(x, dict(dict.items(x))) for x in self._dictionaries] + [
            (x, list(x)) for x in self._sequences
        ]
        self._contents = list(map(_content_of, self._cells))
        self._values = [scope.get(name, _UNSET) for scope, name in self._globals]

    def is_current(self) -> bool:
        """Quick, since it compares by identity. So it may be false where a new snapshot has the same key."""
        lengths, objects, data = self._read()
        return lengths == self._lengths and all(map(operator.is_, objects, self._objects)) and data == self._bytes

    def restore(self) -> None:
        """Puts back what tracing has changed, so that no fake tensor is left behind."""
        for container, copy in self._copies:
            if _identities(container) != _identities(copy):
                container.clear()
                (container.update if isinstance(container, dict | set) else container.extend)(copy)
        for cell, content in zip(self._cells, self._contents):
            if content is not _UNSET:
                cell.cell_contents = content
        for (scope, name), value in zip(self._globals, self._values):
            if value is not _UNSET:
                scope[name] = value

    def _read(self) -> tuple[list[int], list[object], list[object]]:
        classes = list(map(vars, self._classes))
        lengths = list(map(len, chain(self._dictionaries, self._sequences, classes)))
        filled = list(filter(None, self._dictionaries))
        objects = [
            *chain.from_iterable(map(dict.keys, filled)),
            *chain.from_iterable(map(dict.values, filled)),
            *chain.from_iterable(self._sequences),
            *chain.from_iterable(x.values() for x in classes),
            *map(_content_of, self._cells),
            *(scope.get(name, _UNSET) for scope, name in self._globals),
        ]
        return lengths, objects, [*(x.tobytes() for x in self._arrays), *((x.shape, x.dtype) for x in self._tensors)]

    def _describe(self, root: object) -> Iterator[Hashable]:
        pending = [root]
        while pending:
            value = pending.pop()
            if isinstance(value, _PLAIN):
                yield id(type(value)), repr(value)
            elif id(value) in self._seen:
                yield self._seen[id(value)]
            else:
                self._seen[id(value)] = len(self._seen)
                self._alive.append(value)
                label, parts = self._open(value)
                yield label, len(parts)
                pending.extend(parts)

    def _open(self, value: Any) -> tuple[Hashable, list[Any]]:
        """Starts to watch an object. Gives what tells it from others, and the objects that it refers to."""
        if type(value).__module__ in ("builtins", "collections"):
            if isinstance(value, dict):
                self._dictionaries.append(value)
                if id(value) in self._weights:
                    return tuple((name, x is None) for name, x in value.items()), []
                return dict, [x for name in value if name not in _DERIVED for x in (name, value[name])]
            if isinstance(value, _SEQUENCES):
                self._sequences.append(value)
                return type(value), list(value)
        if isinstance(value, tuple | frozenset):
            return type(value), list(value)
        if isinstance(value, np.ndarray):
            self._arrays.append(value)
            return (value.shape, value.dtype, value.tobytes()), []
        if isinstance(value, torch.Tensor):
            self._tensors.append(value)
            return (id(value), value.shape, value.dtype), []
        return id(value), self._referents(value)

    def _referents(self, value: Any) -> list[Any]:
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, FunctionType):
            return self._variables_of(value)
        if isinstance(value, type):
            if value.__module__ == "builtins":
                return []
            self._classes.append(value)
            members = [x for name, x in vars(value).items() if name == "__call__" or not name.startswith("__")]
            if _is_library(getattr(sys.modules.get(value.__module__), "__file__", "")):
                # Its members may be replaced, and what they lead to is the whole library.
                return [tuple(map(id, members)), *value.__bases__]
            return [*members, *value.__bases__]
        if isinstance(value, ModuleType | logging.Logger):
            return []
        if isinstance(value, dict):
            self._dictionaries.append(value)
            return [*dict.keys(value), *dict.values(value)]
        return [vars(value), type(value)] if hasattr(value, "__dict__") else []

    def _variables_of(self, function: FunctionType) -> list[Any]:
        """Those of its closure, and the globals that it names unless it is a library's."""
        cells = function.__closure__ or ()
        self._cells.extend(cells)
        values = [x for x in map(_content_of, cells) if x is not _UNSET]
        if _is_library(function.__code__.co_filename):
            return values
        names, scopes = sorted(_names_in(function.__code__)), [function.__globals__]
        modules = [x for x in map(function.__globals__.get, names) if isinstance(x, ModuleType)]
        scopes += [vars(x) for x in modules if not _is_library(getattr(x, "__file__", None))]
        variables = [(scope, name) for scope in scopes for name in names if name in scope]
        self._globals.extend(variables)
        return [*values, function.__defaults__, *(scope[name] for scope, name in variables)]


def _is_library(file: str | None) -> bool:
    """A module that is built into Python has no file."""
    return file is None or file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file


def _identities(container: Any) -> list[int]:
    return list(map(id, chain(*dict.items(container)) if isinstance(container, dict) else container))


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(x) for x in code.co_consts if isinstance(x, CodeType)))


def _content_of(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNSET
