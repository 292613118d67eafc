"""Turns whatever PyTorch raises while it traces or translates into Glow's own error."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch._dynamo.convert_frame import compile_lock

from glow.support.errors import GlowError, UnsupportedError

MAX_REASON = 400


@contextmanager
def exporting() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        # Tracing changes PyTorch's tables of operators for a while, so only one thread may do it.
        with compile_lock, warnings.catch_warnings(action="ignore"):
            yield
    except (GlowError, torch._dynamo.exc.RestartAnalysis):
        raise
    except Exception as error:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        reason = str(cause).strip().partition("\n")[0][:MAX_REASON]
        raise UnsupportedError(f"PyTorch cannot export the module: {type(cause).__name__}: {reason}") from error
    finally:
        for logger, level in zip(loggers, levels):
            logger.setLevel(level)
