"""Passes, dialects and transform ops from outside Glow: a user's files, installed packages, and xDSL itself."""

import importlib.metadata
import itertools
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Dialect, Operation
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes

from glow.dialects.context import new_context
from glow.passes.manager.registry import PASSES, Registry
from glow.runtime.backends import BUILT_IN, backend_class, backend_names, register_backend
from glow.runtime.plugins import FRAMEWORKS, blamed_on
from glow.runtime.plugins import is_from_plugin as is_from_plugin
from glow.runtime.plugins import plugin_failure as plugin_failure
from glow.support.errors import GlowError, GlowWarning, PluginError
from glow.support.files import PathLike, read_bytes
from glow.targets.backend import Backend

ENTRY_POINT_GROUP = "xdsl.universe"
PROGRAM_PASS = "mlir-opt"
"""The one of xDSL's passes that starts a program: whichever its options name."""
FAULTY_PASSES = {
    **dict.fromkeys(("licm", "control-flow-hoist"), "it runs a division that may trap where that was not going to run"),
    "loop-hoist-memref": "it keeps a store from the calls in its loop",
    "constant-fold-interp": "it folds nothing in Glow's context",
    "linalg-fuse-multiply-add": "it makes an invalid op",
    "scf-for-loop-unroll": "it miscounts the steps of unsigned loops",
    "scf-parallel-loop-tiling": "it fails on loops with reductions",
    "test-constant-folding": "it fails on operands that are not constants",
}
"""Those of xDSL that are not offered, each with the reason."""

T = TypeVar("T")

_serial = itertools.count()
_broken: set[str] = set()


@dataclass(frozen=True)
class Plugins:
    passes: Registry
    dialects: Mapping[str, Callable[[], Dialect]]
    transform_ops: Mapping[str, type[Operation]] = field(default_factory=dict)

    def new_context(self) -> Context:
        """Glow's dialects, then the plugins', then the rest of xDSL's."""
        context = new_context()
        for name, load in {**get_all_dialects(), **self.dialects}.items():
            if name not in context.registered_dialect_names:
                context.register_dialect(name, load)
        for kind in self.transform_ops.values():
            context.load_op(kind)
        return context


def xdsl_passes() -> Registry:
    return {name: load for name, load in get_all_passes().items() if name not in FAULTY_PASSES}


def load_plugins(files: Iterable[PathLike] = ()) -> Plugins:
    """What installed packages and backends offer, and what these Python files define."""
    passes, dialects = dict(installed_plugins().passes), dict(installed_plugins().dialects)
    transform_ops: dict[str, type[Operation]] = {}
    defined: dict[tuple[str, str], object] = {}
    for path in map(Path, files):
        module = _execute(path.resolve(), read_bytes(path, PluginError), os.fspath(path))
        for member in vars(module).values():
            if isinstance(member, Dialect) and _defines(module, *member.operations, *member.attributes):
                kind, taken = "dialect", member.name in ("onnx", *new_context().registered_dialect_names)
                dialects[member.name] = partial(_itself, member)
            elif isinstance(member, FunctionType) and "transform_op" in vars(member):
                member = vars(member)["transform_op"]
                kind, taken = "transform op", False
                transform_ops[member.name] = member
            elif _is_named(member, ModulePass) and _defines(module, member):
                kind, taken = "pass", member.name in PASSES
                passes[member.name] = partial(_itself, member)
            else:
                if _is_named(member, Backend) and _defines(module, member):
                    register_backend(member)
                continue
            if taken or defined.setdefault((kind, member.name), member) is not member:
                raise PluginError(f"{path} defines a {kind} '{member.name}', and there is one already; rename it")
    for name in backend_names():
        if name not in BUILT_IN and name not in _broken:
            with _reported(name):
                offers = _backend_offers(backend_class(name))
                passes, dialects = {**offers.passes, **passes}, {**offers.dialects, **dialects}
    return Plugins(passes, dialects, transform_ops)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    """An installed package that fails to load must not stop those who do not use it. They are told once."""
    try:
        yield
    except GlowError as error:
        _broken.add(name)
        first, *traceback = str(error).split("\n")
        warnings.warn(": ".join([first, *traceback[-1:]]), GlowWarning, stacklevel=1)


def _backend_offers(kind: type[Backend]) -> Plugins:
    with blamed_on(kind, f"cannot load the passes and dialects of the backend '{kind.name}'"):
        return Plugins(
            {member.name: partial(_itself, member) for member in kind.passes()},
            {member.name: partial(_itself, member) for member in kind.dialects()},
        )


def _itself(value: T) -> T:
    return value


def _is_named(member: object, base: type) -> bool:
    return isinstance(member, type) and issubclass(member, base) and "name" in vars(member)


def _defines(module: ModuleType, *classes: type) -> bool:
    """Whether any is the plugin's own or a helper file's, rather than imported from Glow or xDSL."""
    return any(kind.__module__ == module.__name__ or is_from_plugin(kind) for kind in classes)


@cache
def _execute(path: Path, source: bytes, shown: str) -> ModuleType:
    """Each version of a file runs once, since it may register operators."""
    module = ModuleType(f"_glow_plugin_{next(_serial)}")
    module.__file__ = str(path)
    # Dataclasses look their module up, and the file may import others beside it.
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))
    try:
        exec(compile(source, shown, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise plugin_failure(f"cannot load the plugin {shown}", error) from error
    finally:
        sys.path.remove(str(path.parent))
    return module


@cache
def installed_plugins() -> Plugins:
    passes: dict[str, Callable[[], type[ModulePass]]] = {}
    dialects: dict[str, Callable[[], Dialect]] = {}
    for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        if entry.module.partition(".")[0] not in FRAMEWORKS:
            what = f"cannot load the installed plugin '{entry.name}'"
            with _reported(entry.value):
                offers = _guarded(what, partial(_offers, entry))
                passes |= {name: partial(_guarded, what, load) for name, load in offers.passes.items()}
                dialects |= {name: partial(_guarded, what, load) for name, load in offers.dialects.items()}
    return Plugins(passes, dialects)


def _offers(entry: importlib.metadata.EntryPoint) -> Plugins:
    universe = entry.load()
    return Plugins(universe.all_passes, universe.all_dialects)


def _guarded(what: str, action: Callable[[], T]) -> T:
    try:
        return action()
    except (Exception, SystemExit) as error:
        raise plugin_failure(what, error) from error
