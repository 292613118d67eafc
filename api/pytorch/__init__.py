"""Takes models straight from PyTorch: `glow.compile(module, example_inputs=...)`, and `torch.compile`'s backend."""

from importlib.util import find_spec

from glow.support.errors import UnsupportedError

if missing := [package for package in ("torch", "onnxscript") if find_spec(package) is None]:
    raise UnsupportedError(
        f"a PyTorch module needs {missing[0]}; install Glow with its extra: `pip install '.[torch]'`"
    )

from glow.pytorch.modules import compile_module

__all__ = ["compile_module"]
