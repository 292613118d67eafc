"""Runs a function through upstream's lowering.

A function is runnable if upstream compiles it, and if it passes upstream's run-time checks on one of a few sets of
inputs. It runs three times, with other bytes in fresh memory and around each buffer. What changes is undefined.
"""

import ctypes
import math
import mmap
import re
from dataclasses import dataclass

import llvmlite.binding as llvm
import numpy as np

from upstream_tests.corpus import CORPUS, remembered, run_tool
from upstream_tests.forking import isolated
from upstream_tests.functions import DTYPES

FILLS = (0x46, 0xC7, 0xFF)
MARGIN = 1 << 14
HEAP = mmap.mmap(-1, 1 << 24, mmap.MAP_PRIVATE)
SECONDS = 0.5
_POISONED_ELEMENTS = (
    r"(%\w+) = ub\.poison[\s\S]*(shuffle (%\w+, )?|insert |from_elements )\1\b|shuffle .*-1|llvm\.mlir\.undef"
)
IN_BOUNDS = "{in_bounds = [true]}"
SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %soft = transform.structured.match ops{["linalg.softmax"]} in %root : (!transform.any_op) -> !transform.any_op
    %parts = transform.structured.decompose_interface %soft : (!transform.any_op) -> !transform.any_op
    %packs = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    %a:3 = transform.structured.lower_pack %packs : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    %unpacks = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.unpack">
    %b:4 = transform.structured.lower_unpack %unpacks : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    transform.yield
  }
}
"""  # noqa: E501
PIPELINE = (
    "generate-runtime-verification,transform-interpreter,convert-elementwise-to-linalg,func.func(lower-vector-mask),"
    "lower-affine,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map},convert-bufferization-to-memref,expand-realloc,"
    "convert-linalg-to-loops,scf-forall-to-for,func.func(lower-vector-multi-reduction,affine-expand-index-ops),"
    "convert-vector-to-scf{full-unroll},memref-expand,expand-strided-metadata,lower-affine,convert-vector-to-llvm,"
    "convert-vector-to-scf,lower-affine,convert-scf-to-cf,arith-expand,convert-vector-to-llvm,convert-math-to-llvm,"
    "convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts"
)
SUPPORT = f"""
@fill = global i8 0
@jump = global [64 x i64] zeroinitializer
@heap = global ptr null
@used = global i64 0
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32)
declare ptr @memset(ptr, i32, i64)
define void @fail() {{
  call void @_longjmp(ptr @jump, i32 1)
  unreachable
}}
define void @ignore(ptr %p) {{ ret void }}
define ptr @allocate(i64 %size) {{
  %start = load i64, ptr @used
  %padded = add i64 %size, {2 * MARGIN + 63}
  %length = and i64 %padded, -64
  %end = add i64 %start, %length
  %largest = or i64 %end, %size
  %fits = icmp ult i64 %largest, {len(HEAP)}
  br i1 %fits, label %give, label %refuse
refuse:
  call void @fail()
  unreachable
give:
  store i64 %end, ptr @used
  %heap = load ptr, ptr @heap
  %block = getelementptr i8, ptr %heap, i64 %start
  %byte = load i8, ptr @fill
  %word = zext i8 %byte to i32
  call ptr @memset(ptr %block, i32 %word, i64 %length)
  %data = getelementptr i8, ptr %block, i64 {MARGIN}
  ret ptr %data
}}
define i32 @guarded(ptr %function) {{
  %failed = call i32 @_setjmp(ptr @jump)
  %first = icmp eq i32 %failed, 0
  br i1 %first, label %run, label %done
run:
  call void %function()
  br label %done
done:
  ret i32 %failed
}}
"""


@dataclass(frozen=True)
class Expected:
    size: int
    index: int
    results: list
    """For each an array and the mask of its defined elements, or None if its shape is undefined."""
    arguments: list
    """Each memref after the run, and None for the other arguments."""


def expected(functions):
    """For each function an `Expected`, or why it is not runnable."""
    by_text = {function.text: function for function in functions}

    def compute(texts):
        batch = [by_text[text] for text in texts]
        return isolated(_run, list(zip(batch, _translated(batch))), SECONDS, "upstream's code ends in {}".format)

    return remembered((PIPELINE, SCRIPT, SUPPORT), [function.text for function in functions], compute)


def undefined(functions):
    """Those whose results are arbitrary in a way that three runs do not show, each with the reason."""
    reasons = {}
    for function, text in zip(functions, _translated(functions)):
        if re.search(r"(?m)^(?!.*(insertvalue|insertelement|shufflevector)).* poison\b|poison, \d+$", text):
            reasons[function] = "it computes with poison"
        elif re.search(_POISONED_ELEMENTS, function.text):
            reasons[function] = "it leaves poison in some elements"
        elif "extract_aligned_pointer_as_index" in function.text:
            reasons[function] = "it gives an address"
    return reasons


def _translated(functions):
    """The LLVM IR of each, which lacks the wrapper if upstream cannot lower it."""
    script = CORPUS / "lower.mlir"
    if not script.exists() or script.read_text() != SCRIPT:
        script.write_text(SCRIPT)
    passes = f"builtin.module(transform-preload-library{{transform-library-paths={script}}},{PIPELINE})"
    lowered = run_tool(("mlir-opt-22", f"--pass-pipeline={passes}"), list(map(_wrapped, functions)))
    valid = [x if x and "unrealized_conversion_cast" not in x else "module {}" for x in lowered]
    return run_tool(("mlir-translate-22", "--mlir-to-llvmir"), valid)


def _wrapped(function):
    """Adds `@wrapper`, which takes and gives a flat tensor in place of each scalar and vector."""
    body = ["%zero = arith.constant 0 : index"]
    operands = [_unpacked(body, f"%a{n}", type) for n, type in enumerate(function.inputs)]
    results = [f"%y{n}" for n in range(len(function.outputs))]
    inputs, outputs = (", ".join(x.text for x in types) for types in (function.inputs, function.outputs))
    call = f"func.call @main_graph({', '.join(operands)}) : ({inputs}) -> ({outputs})"
    body.append(f"{', '.join(results)} = {call}" if results else call)
    returned = [_packed(body, name, type) for name, type in zip(results, function.outputs)]
    outer = ", ".join(map(_outer, function.outputs))
    body.append(f"return {', '.join(returned)} : {outer}" if returned else "return")
    arguments = ", ".join(f"%a{n}: {_outer(type)}" for n, type in enumerate(function.inputs))
    header = f"func.func @wrapper({arguments}) -> ({outer}) attributes {{llvm.emit_c_interface}} {{"
    return "\n".join([header, *body, "}", function.text.replace("memref.alloca(", "memref.alloc(")])


def _define(body, op):
    body.append(f"%v{len(body)} = {op}")
    return f"%v{len(body) - 1}"


def _flat_vectors(type):
    return (f"vector<{math.prod(type.shape)}x{element}>" for element in (type.element, _stored(type)))


def _unpacked(body, value, type):
    if type.kind == "scalar":
        return _define(body, f"tensor.extract {value}[%zero] : {_outer(type)}")
    if type.kind != "vector":
        return value
    flat, stored = _flat_vectors(type)
    padding = _define(body, f"ub.poison : {_stored(type)}")
    value = _define(body, f"vector.transfer_read {value}[%zero], {padding} {IN_BOUNDS} : {_outer(type)}, {stored}")
    if flat != stored:
        value = _define(body, f"arith.trunci {value} : {stored} to {flat}")
    return _define(body, f"vector.shape_cast {value} : {flat} to {type.text}")


def _packed(body, value, type):
    if type.kind == "scalar":
        return _define(body, f"tensor.from_elements {value} : {_outer(type)}")
    if type.kind != "vector":
        return value
    flat, stored = _flat_vectors(type)
    value = _define(body, f"vector.shape_cast {value} : {type.text} to {flat}")
    if flat != stored:
        value = _define(body, f"arith.extui {value} : {flat} to {stored}")
    empty = _define(body, f"tensor.empty() : {_outer(type)}")
    return _define(body, f"vector.transfer_write {value}, {empty}[%zero] {IN_BOUNDS} : {stored}, {_outer(type)}")


def _stored(type):
    """A vector of booleans would be stored as bits."""
    return "i8" if (type.kind, type.element) == ("vector", "i1") else type.element


def _outer(type):
    return type.text if type.kind in ("tensor", "memref") else f"tensor<{math.prod(type.shape)}x{_stored(type)}>"


def _run(case):
    function, text = case
    if "_mlir_ciface_wrapper" not in text:
        return "upstream does not lower it"
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for old, new in (("malloc", "allocate"), ("abort", "fail"), ("puts", "ignore"), ("free", "ignore")):
        text = re.sub(rf"(?m)^declare .*@{old}\(.*$", "", text).replace(f"@{old}(", f"@{new}(")
    for library in ("libm.so.6", "/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so.22.1"):
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    declared = re.findall(r"(?m)^declare .*?@([\w$.]+)\(", text)
    if any(not name.startswith("llvm.") and not hasattr(ctypes.CDLL(None), name) for name in declared):
        return "it calls a function without a body"
    if re.search(r"@llvm\.(vscale|stepvector\.nx)|vscale x", text):
        return "it has scalable vectors"
    count = len(function.inputs) + bool(function.outputs)
    loads = "".join(f"%p{n} = load ptr, ptr getelementptr (ptr, ptr @slots, i64 {n})\n" for n in range(count))
    call = f"call void @_mlir_ciface_wrapper({', '.join(f'ptr %p{n}' for n in range(count))})"
    start = f"@slots = global [{count} x ptr] zeroinitializer\ndefine void @start() {{\n{loads}{call}\nret void\n}}"
    try:
        module = llvm.parse_assembly(text + SUPPORT + start)
    except RuntimeError:
        return "LLVM refuses upstream's code"
    host = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    with llvm.create_mcjit_compiler(
        module, llvm.Target.from_default_triple().create_target_machine(opt=0, **host)
    ) as jit:
        jit.finalize_object()
        written = sorted({size for type in function.inputs + function.outputs for size in type.shape if size})
        for size, index in [(8, 2), (4, 4), (16, 1), (5, 0), *((x, y) for x in written[-4:] for y in (1, x))]:
            arguments = function.arguments(size, index)
            runs = arguments is not None and [_call(jit, function, arguments, fill) for fill in FILLS]
            if runs and None not in runs:
                arrays = [None if same[0] is None else _defined(same) for same in zip(*runs)]
                return Expected(size, index, arrays[len(arguments) :], arrays[: len(arguments)])
    return "no inputs suit it"


def _call(jit, function, arguments, fill):
    """The memrefs after the run and then the results, or None if a check failed or it wrote out of bounds."""
    ctypes.c_uint8.from_address(jit.get_global_value_address("fill")).value = fill
    ctypes.c_int64.from_address(jit.get_global_value_address("used")).value = 0
    ctypes.c_void_p.from_address(jit.get_global_value_address("heap")).value = np.frombuffer(HEAP).ctypes.data
    blocks, descriptors = [], []
    for type, array in zip(function.inputs, arguments):
        whole = np.full(array.nbytes + 2 * MARGIN + 64, fill, np.uint8)
        block = whole[-whole.ctypes.data % 64 :][: array.nbytes + 2 * MARGIN]
        block[MARGIN:-MARGIN] = array.reshape(-1).view(np.uint8)
        shape = array.shape if type.text == _outer(type) else (array.size,)
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        blocks.append(block)
        descriptors.append(np.array([block.ctypes.data + MARGIN] * 2 + [0, *shape, *strides], np.int64))
    returned = np.zeros(64 * len(function.outputs), np.int64)
    pointers = [x.ctypes.data for x in ([returned] if function.outputs else []) + descriptors]
    (ctypes.c_int64 * len(pointers)).from_address(jit.get_global_value_address("slots"))[:] = pointers
    guarded = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(jit.get_function_address("guarded"))
    if guarded(jit.get_function_address("start")):
        return None
    if any((block[:MARGIN] != fill).any() or (block[-MARGIN:] != fill).any() for block in blocks):
        return None
    arrays = [
        _read(words, type)[0] if type.kind == "memref" else None for type, words in zip(function.inputs, descriptors)
    ]
    for type in function.outputs:
        array, returned = _read(returned, type)
        if array is None:
            return None
        arrays.append(array)
    return arrays


def _read(words, type):
    """The array of the first descriptor among these words, and the words after it."""
    rank, dtype = len(type.shape) if type.text == _outer(type) else 1, np.dtype(DTYPES[type.element])
    (_, data, offset), shape, strides = words[:3], words[3 : 3 + rank], words[3 + rank : 3 + 2 * rank]
    if (shape < 0).any() or (strides < 0).any():
        return None, words
    length = int((shape - 1) @ strides + 1) * dtype.itemsize if shape.all() else 0
    raw = np.frombuffer(ctypes.string_at(int(data + offset * dtype.itemsize), length), np.uint8)
    flat = (raw & 1).astype(bool) if dtype.kind == "b" else raw.view(dtype)
    array = np.lib.stride_tricks.as_strided(flat, shape, strides * dtype.itemsize).copy()
    return array if type.text == _outer(type) else array.reshape(type.shape), words[3 + 2 * rank :]


def _defined(runs):
    first = runs[0]
    if any(other.shape != first.shape for other in runs):
        return None
    bits = [array.view(f"u{array.itemsize}") for array in runs]
    return first, (bits[0] == bits[1]) & (bits[0] == bits[2])
