"""What to use in place of the passes of upstream and of xDSL that Glow does not have."""

import re

from glow.passes.manager.plugins import FAULTY_PASSES


def _pass(name: str) -> str:
    return f"Glow's nearest equivalent is {name}"


def _script(op: str) -> str:
    return _pass(f"the op transform.{op}, in a script for transform-interpreter")


_ADVICE = {
    r"(acc|omp|offload)-.*|.*openacc.*|convert-openmp-.*": _pass("parallelize-loops, since it has no directives"),
    r".*spars.*": "Glow has no sparse tensors; glow-to-llvm compiles dense ones",
    r"tosa-.*": "Glow has no tosa dialect; lower it to linalg with mlir-opt, and go on with glow-to-llvm",
    r"convert-complex-.*": "Glow has no complex dialect; lower it with mlir-opt, and go on with glow-to-llvm",
    r".*emitc.*|form-expressions": "Glow emits no C; model-compiler writes an object file and a header",
    r".*(gpu|spirv|nvvm|rocdl|xevm).*": _pass("glow-to-gpu"),
    r"(convert-)?shard.*": _pass("glow-partition"),
    r".*quant-.*": _pass("quantize-static, on the onnx dialect"),
    r".*shape-(computation|constraints|to-.*)": _pass("infer-shapes, on the onnx dialect"),
    r"convert-math-to-(libm|funcs)|math-.*": _pass("expand-math"),
    r".*-to-llvm|llvm-.*|.*-llvm-.*|.*-to-apfloat|(arith|memref)-(expand|emulate-.*)": _pass("convert-to-llvm"),
    r"expand-strided-metadata|flatten-memref|normalize-memrefs|mlprogram-.*": _pass("convert-to-llvm"),
    r".*arm-.*|.*-amx|lower-vector-(multi|to)-.*": _pass("lower-vector-tiles"),
    r"(convert-)?async-.*|convert-scf-to-openmp|scf-forall-to-parallel": _pass("parallelize-loops"),
    r"affine-parallelize": _pass("convert-linalg-to-parallel-loops"),
    r"scf-(forall-to-for|parallel-for-to-nested-fors|for-to-while)": _pass("convert-scf-to-cf"),
    r"scf-(for|parallel)-loop-specialization": _pass("scf-for-loop-peeling"),
    r"licm|affine-loop-invariant-code-motion|control-flow-hoist": _pass("loop-invariant-code-motion"),
    r"affine-loop-unroll-jam": _pass("affine-loop-unroll"),
    r"scf-for-loop-unroll": _script("loop.unroll"),
    r"scf-parallel-loop-fusion": _pass("affine-loop-fusion"),
    r"scf-parallel-loop-tiling|test-linalg-tiling": _script("structured.tile_using_forall"),
    r"affine-super-vectorize.*|test-vectorize-matmul": _script("structured.vectorize"),
    r"affine-(data-copy-generate|pipeline-data-transfer)": _script("structured.promote"),
    r"affine-expand-index-ops.*|affine-loop-(normalize|coalescing)": _pass("lower-affine"),
    r"affine-raise-from-memref|lift-cf-to-scf": _pass("convert-linalg-to-affine-loops, since Glow raises no loops"),
    r"affine-fold-memref-alias-ops|bubble-down-memory-space-casts": _pass("fold-memref-alias-ops"),
    r"mem2reg|sroa|loop-hoist-memref": _pass("affine-scalrep"),
    r"buffer(-loop)?-hoisting|optimize-allocation-liveness": _pass("plan-memory"),
    r".*deallocation.*": _pass("buffer-deallocation-pipeline"),
    r".*buffer-results.*|.*empty-tensor.*|convert-bufferization-to-memref|.+-bufferize": _pass("one-shot-bufferize"),
    r"convert-tensor-to-linalg|expand-realloc|lower-vector-mask": _pass("decompose-ops"),
    r"lift-arith-to-linalg": _pass("convert-elementwise-to-linalg"),
    r"convert-linalg-to-std|linalg-detensorize": _pass("convert-linalg-to-loops"),
    r"linalg-(fold-into-elementwise|inline-scalar-operands|fuse-multiply-add)": _pass("linalg-fuse-elementwise-ops"),
    r"linalg-(morph-ops|specialize-generic-ops)|simplify-depthwise-conv": _pass("normalize-linalg"),
    r"linalg-block-pack-matmul": _pass("pack-weights"),
    r"duplicate-function-elimination": _pass("merge-kernels"),
    r"symbol-privatize": _pass("symbol-dce"),
    r"generate-runtime-verification": _pass("check-sizes"),
    r"(arith-)?int-range-.*|arith-unsigned-when-equivalent|constant-fold-interp|test-constant-folding": _pass("sccp"),
    r"transform-(dialect|infer|preload)-.*|.*-pdl-interp": _pass("transform-interpreter"),
    r"print-ir": _pass("the option --mlir-print-ir-after"),
    r"snapshot-op-locations": _pass("the option --mlir-print-debuginfo"),
    r"slice-analysis-test|topological-sort": _pass("view-op-graph"),
    r"affine-simplify-.*|scf-for-loop-(canonicalization|range-folding|flatten)": _pass("canonicalize"),
    r"control-flow-sink|(resolve|reify)-.*|fold-tensor-subset-ops|composite-fixed-point-pass": _pass("canonicalize"),
    r"test-.*": "Glow has none of the passes that only test upstream; write your own, and use --load-pass-plugin",
}
"""The first expression that matches the whole name counts."""


def advice_on(name: str) -> str:
    """The end of a message about an unknown pass, or nothing if the name is not one of upstream's kind."""
    fault = f"; xDSL's is not offered, since {FAULTY_PASSES[name]}" if name in FAULTY_PASSES else ""
    return fault + next((f"; {advice}" for names, advice in _ADVICE.items() if re.fullmatch(names, name)), "")
