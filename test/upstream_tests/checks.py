"""Each check gives a verdict for every case: a status, and for all but `ok` the reason."""

import re
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import glow
from glow.dialects.context import new_context
from glow.dialects.text.printer import to_text
from glow.sources import read_ir
from glow.support.errors import GlowError, RunError
from upstream_tests.corpus import NORMALIZE, complaint, filtered
from upstream_tests.forking import isolated
from upstream_tests.functions import functions_of
from upstream_tests.lowering import expected, undefined

SECONDS = 10
TOLERANCES = {"float16": 2e-2, "bfloat16": 1e-1, "float32": 1e-4, "float64": 1e-9}
UNDEFINED = {
    "Affine/simplify-structures.mlir@semiaffine_simplification_floordiv_and_ceildiv": "a divisor is negative",
    "Linalg/roundtrip.mlir@ops": "a matmul writes to its own input",
    "Linalg/transform-op-fuse-into-containing.mlir@fuse_tileable_using_new_handle": "all iterations write to one slice",
    "MemRef/canonicalize.mlir@reinterpret_constant_fold": "it gives a view that is larger than its buffer",
    "SCF/canonicalize.mlir@fold_iter_args_with_no_use_of_result_scfforall": "a slice has two sizes",
    "SCF/one-shot-bufferize.mlir@elide_copy_of_non_writing_scf_if": "it reads a tensor that has no contents",
    "Tensor/fold-reassociative-reshapes.mlir@rank_reducing_parallel_insert_of_collapse_shape": "a slice has two sizes",
    **{
        f"Vector/canonicalize.mlir@negative_transfer_folding_masked_{access}": "upstream 22 folds the mask away"
        for access in ("read", "write", "read_and_write")
    },
}
"""With the inputs that they get here, upstream's result is not the one right result, and no check finds that."""


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str = ""

    @staticmethod
    def of(error):
        if isinstance(error, GlowError):
            return Verdict("stopped" if isinstance(error, RunError) else "refused", str(error))
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Verdict(
            "crash",
            f"{type(error).__name__} in {frame.name}: {error}\n{''.join(traceback.format_exception(error, limit=-5))}",
        )


def context():
    made = new_context()
    made.allow_unregistered = True
    return made


def read(chunks):
    """Glow reads and prints each chunk. It is `changed` if mlir-opt reads that as other IR than the original."""
    verdicts, printed, shared = {}, {}, context()
    for chunk in chunks:
        try:
            printed[chunk] = to_text(
                read_ir(shared, chunk.text, "in"), inline_weights="dialect_resources" in chunk.text
            )
        except Exception as error:
            verdicts[chunk.name] = Verdict.of(error)
    for (chunk, text), again in zip(printed.items(), filtered(NORMALIZE, list(printed.values()))):
        if not again:
            verdicts[chunk.name] = Verdict("misprinted", complaint(text))
        elif again == chunk.normal:
            verdicts[chunk.name] = Verdict("ok")
        else:
            pairs = zip(chunk.normal.splitlines(), again.splitlines())
            old, new = next(((x, y) for x, y in pairs if x != y), ("", ""))
            op = re.search(r"\b[a-z]+\.[a-z_.]+", old)
            verdicts[chunk.name] = Verdict("changed", f"{op and op[0]}\n{old.strip()}\n{new.strip()}")
    return verdicts


def refuse(chunks):
    """Of chunks that mlir-opt refuses, Glow should accept none that could give a wrong result."""
    verdicts, shared = {}, context()
    for chunk in chunks:
        try:
            read_ir(shared, chunk.text, "in")
            verdicts[chunk.name] = Verdict("accepted", complaint(chunk.text))
        except Exception as error:
            verdicts[chunk.name] = Verdict("ok") if isinstance(error, GlowError) else Verdict.of(error)
    return verdicts


def runnable(chunks):
    """Each distinct function that upstream runs, with what it computes."""
    functions = list({x.text: x for chunk in chunks for x in functions_of(chunk)}.values())
    return [
        (function, outcome) for function, outcome in zip(functions, expected(functions)) if not isinstance(outcome, str)
    ]


def compiled(text, **options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "in.mlir").write_text(text)
        return glow.compile(path, cache=False, threads=1, **options)


def guarded(check, cases):
    """`check` gives a verdict or raises, in a child process."""

    def attempt(case):
        try:
            return check(case)
        except Exception as error:
            return Verdict.of(error)

    # The child would otherwise import the compiler anew after each crash.
    compiled("func.func @f(%x: f32) -> f32 { return %x : f32 }")
    return isolated(attempt, cases, SECONDS, lambda signal: Verdict("crash", signal))


def run(cases, opt_level, transform=lambda text: text):
    """Compiles the text that `transform` makes of each function, and compares its results with upstream's."""

    def check(case):
        function, outcome = case
        executable = compiled(transform(function.text), opt_level=opt_level)
        arguments = function.arguments(outcome.size, outcome.index)
        results, wanted = executable.run({x.name: y for x, y in zip(executable.inputs, arguments)}), outcome.results
        if not function.outputs:
            written = dict(zip((info.name for info in executable.outputs), results))
            results = [written.get(info.name, array) for info, array in zip(executable.inputs, arguments)]
            wanted = outcome.arguments
        for position, (result, reference) in enumerate(zip(results, wanted, strict=True)):
            if reference is not None and (difference := _difference(np.asarray(result), *reference)):
                return Verdict(
                    "wrong", f"a result differs\n#{position}, size {outcome.size}, index {outcome.index}: {difference}"
                )
        return Verdict("ok")

    verdicts = dict(zip((function for function, _ in cases), guarded(check, cases)))
    for case in cases:
        if verdicts[case[0]].reason in ("SIGSEGV", "SIGABRT"):
            # An earlier function may have written out of bounds, so this one gets a process of its own.
            (verdicts[case[0]],) = guarded(check, [case])
    differing = [function for function, verdict in verdicts.items() if verdict.status == "wrong"]
    verdicts.update((function, Verdict("undefined", reason)) for function, reason in undefined(differing).items())
    named = {function.name: verdict for function, verdict in verdicts.items()}
    for name in named:
        if named[name].status in ("wrong", "crash", "stopped") and (reason := UNDEFINED.get(re.sub(r":\d+", "", name))):
            named[name] = Verdict("undefined", reason)
    return named


def _difference(result, reference, defined):
    if result.shape != reference.shape:
        return f"shape {result.shape}, not {reference.shape}"
    result, reference = result[defined], reference[defined]
    same = result == reference
    if tolerance := TOLERANCES.get(reference.dtype.name):
        result, reference = result.astype(float), reference.astype(float)
        scale = np.abs(reference[np.isfinite(reference)]).max(initial=0)
        same = np.isclose(result, reference, tolerance, tolerance * min(scale, 100) / 10, equal_nan=True)
    return "" if same.all() else f"{result[~same][:6]}, not {reference[~same][:6]}, in {(~same).sum()} of {same.size}"
