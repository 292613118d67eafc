"""What upstream's verifiers refuse and xDSL's let through, by the name of the op."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from xdsl.ir import Operation

Check = Callable[[Operation], None]
"""Raises a `VerifyException`. The op has passed its own verifier."""

_FILES = {
    **dict.fromkeys(("tensor", "bufferization"), ("arrays",)),
    **dict.fromkeys(("scf", "cf"), ("control",)),
    "memref": ("arrays", "layouts"),
}
_CHECKS: dict[str, list[Check]] = {}


def checks(*names: str) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        for name in names:
            _CHECKS.setdefault(name, []).append(check)
        return check

    return register


@cache
def checks_of(name: str) -> list[Check]:
    for file in _FILES.get(name.partition(".")[0], ()):
        import_module(f"{__name__}.{file}")
    return _CHECKS.get(name, [])
