"""Applies a random transform script to a random kernel, and compares the compiled result with the interpreter's.

The inputs are small whole numbers, so every order of a sum gives the same bits.
"""

import random

import numpy as np
from random_kernels import random_kernel

from glow.compiler import compile_bundle
from glow.dialects.context import new_context
from glow.dialects.index import bounds
from glow.dialects.structured import Structured
from glow.dialects.text.parser import parse_module
from glow.dialects.text.printer import to_text
from glow.dialects.verifier import verify
from glow.interpreter.evaluator import interpret
from glow.lowering.bufferization.bufferizer import bufferize
from glow.passes.common.declare_interface import DeclareInterface
from glow.passes.common.transform_interpreter import TransformInterpreter
from glow.runtime.executable import Executable
from glow.transforms.scripts.interpreter import ScriptError
from oracle import assert_close

ATTEMPTS, MAX_STEPS, MAX_OPS = 24, 7, 200
BUFFER_SHARE = 0.15
LOOPS = ("scf.for", "scf.forall")


def script_of(steps):
    return f"transform.named_sequence @__transform_main(%root: !op) {{\n{''.join(steps)}}}\n"


def with_script(payload, steps):
    return f"!op = !transform.any_op\n{payload}\n{script_of(steps)}"


class Step:
    """One random transformation of the module as it is now. `text` is None if it has no op to apply to."""

    def __init__(self, rng, module, number):
        self.rng, self.number, self.lines = rng, number, []
        self.ops = list(module.walk(region_first=True))
        self.structured = [op for op in self.ops if Structured.of(op) is not None]
        kinds, weights = zip(*KINDS.items())
        try:
            rng.choices(kinds, weights)[0](self)
            self.text = "".join(f"  {line}\n" for line in self.lines)
        except LookupError:
            self.text = None

    def emit(self, text, operands=1, results=0):
        name = f"%s{self.number}_{len(self.lines)}"
        if results:
            types = f"({', '.join(['!op'] * operands)}) -> ({', '.join(['!op'] * results)})"
            self.lines.append(f"{name}:{results} = transform.{text} : {types}")
        else:
            self.lines.append(f"transform.{text} : !op")
        return [f"{name}#{position}" for position in range(results)]

    def handle(self, op):
        alike = [other for other in self.ops if other.name == op.name]
        (every,) = self.emit(f'structured.match ops{{["{op.name}"]}} in %root', results=1)
        return self.emit(f"split_handle {every}", results=len(alike))[alike.index(op)]

    def named(self, *names):
        return self.handle(self.rng.choice([op for op in self.ops if op.name in names]))

    def target(self):
        """A structured op and its handle. Reductions are the likeliest."""
        views = [view for view in map(Structured.of, self.structured) for _ in range(1 + 2 * view.reads_output)]
        view = self.rng.choice(views)
        return view, self.handle(view.op)

    def sizes(self, op, loops):
        return [self.rng.choice([0, 1, 2, 3, 4, 8]) if x in loops else 0 for x in range(len(op.extents))]

    def order(self, op):
        loops = list(range(len(op.extents)))
        return self.rng.sample(loops, len(loops)) if self.rng.random() < 0.5 else loops

    def tile(self):
        op, handle = self.target()
        sizes = self.sizes(op, range(len(op.extents)))
        text = f"structured.tile_using_for {handle} tile_sizes {sizes} interchange = {self.order(op)}"
        self.emit(text, results=1 + np.count_nonzero(sizes))

    def tile_in_parallel(self):
        op, handle = self.target()
        keyword = self.rng.choice(["tile_sizes", "num_threads"])
        self.emit(f"structured.tile_using_forall {handle} {keyword} {self.sizes(op, op.parallel_loops)}", results=2)

    def tile_reduction(self):
        op, handle = self.target()
        sizes = self.sizes(op, op.reduction_loops)
        self.emit(f"structured.tile_reduction_using_for {handle} by tile_sizes = {sizes}", results=4)

    def tile_and_fuse(self):
        op = Structured.of(self.rng.choice(self.structured[-2:]))
        sizes = self.sizes(op, range(len(op.extents)))
        text = f"structured.fuse {self.handle(op.op)} tile_sizes {sizes} interchange {self.order(op)}"
        self.emit(text, results=1 + np.count_nonzero(sizes))

    def fuse_producer(self):
        producers = [*self.structured, *(op for op in self.ops if op.name == "tensor.pad")]
        pairs = [
            (op, loop)
            for op in producers
            for loop in self.ops
            if loop.name in LOOPS and op.results and not loop.is_ancestor(op)
            if any(loop.is_ancestor(use.operation) for use in op.results[0].uses)
        ]
        op, loop = map(self.handle, self.rng.choice(pairs))
        self.emit(f"structured.fuse_into_containing_op {op} into {loop}", operands=2, results=2)

    def fuse_consumer(self):
        pairs = [(op, x.owner) for op in self.structured for x in op.operands if getattr(x.owner, "name", "") in LOOPS]
        op, loop = map(self.handle, self.rng.choice(pairs))
        self.emit(f"glow.fuse_consumer {op} into {loop}", operands=2, results=1)

    def interchange(self):
        op, handle = self.target()
        self.emit(f"structured.interchange {handle} iterator_interchange = {self.order(op)}", results=1)

    def plain(self):
        name = self.rng.choice(["structured.generalize", "structured.convert_to_loops", "glow.skip_masked"])
        self.emit(f"{name} {self.target()[1]}", results=1)

    def pad(self):
        op, handle = self.target()
        loops = [position for position in range(len(op.extents)) if self.rng.random() < 0.6]
        multiples = [self.rng.choice([1, 2, 4]) for _ in loops]
        flags = [self.rng.randint(0, 1) for _ in op.op.operands]
        copy = self.rng.choice(["none", "linalg.copy", "bufferization.materialize_in_destination"])
        options = f'padding_dimensions = {loops}, nofold_flags = {flags}, copy_back_op = "{copy}"'
        self.emit(f"structured.pad {handle} pad_to_multiple_of {multiples} {{{options}}}", results=3)

    def pack(self):
        op, handle = self.target()
        loops = self.rng.sample(range(len(op.extents)), min(2, len(op.extents)))
        self.emit(f"structured.pack {handle} packed_sizes = {self.sizes(op, loops)}", results=1)

    def pack_weights(self):
        op, handle = self.target()
        column, panel, depth = map(self.rng.choice, (op.parallel_loops, [2, 4, 16], [1, 1, 2, 4]))
        self.emit(f"glow.pack_weights {handle} {{column_loop = {column}, panel = {panel}, depth = {depth}}}")

    def promote(self):
        op, handle = self.target()
        operands = [position for position in range(len(op.op.operands)) if self.rng.random() < 0.5]
        self.emit(f"structured.promote {handle} {{operands_to_promote = {operands}}}", results=1)

    def flatten(self):
        op, handle = self.target()
        loops = self.rng.sample(op.parallel_loops, min(2, len(op.parallel_loops)))
        self.emit(f"glow.flatten_loops {handle} {{loops = {loops}}}", results=3)

    def specialize(self):
        op, handle = self.target()
        loop = self.rng.choice([position for position, x in enumerate(op.extents) if not isinstance(x, int)])
        self.emit(f"glow.specialize {handle} {{loop = {loop}, extent = {self.rng.randint(1, 4)}}}", results=3)

    def split_remainder(self):
        op, handle = self.target()
        loop, multiple = self.rng.choice(op.reduction_loops), self.rng.randint(2, 4)
        self.emit(f"glow.split_remainder {handle} {{loop = {loop}, multiple = {multiple}}}", results=2)

    def prefetch(self):
        self.emit(f"glow.prefetch {self.target()[1]}")

    def vectorize(self):
        op, handle = self.target()
        sizes = [x + self.rng.randint(0, 1) if isinstance(x, int) else 8 for x in op.extents]
        is_bounded = all(bounds(x)[1] < np.inf for x in op.extents)
        is_small = np.prod([x if isinstance(x, int) else 4 for x in op.extents]) <= 512
        has_sizes = self.rng.random() < 0.3 and np.prod(sizes) <= 512 and is_bounded
        if is_small:
            self.emit(f"structured.vectorize {handle}" + (f" vector_sizes {sizes}" if has_sizes else ""))

    def vectorize_all(self):
        self.emit(f"structured.vectorize_children_and_apply_patterns {self.named('func.func')}", results=1)

    def peel(self):
        front = self.rng.choice(["true", "false", "false"])
        self.emit(f"loop.peel {self.named('scf.for')} {{peel_front = {front}}}", results=2)

    def unroll(self):
        self.emit(f"loop.unroll {self.named('scf.for')} {{factor = {self.rng.randint(2, 3)}}}")

    def hoist(self):
        loop = self.named("scf.for")
        self.emit(f"loop.hoist_loop_invariant_subsets {loop}")
        if self.rng.random() < 0.5:
            self.emit(f"glow.sum_in_blocks {loop} {{terms = 2, from_zero = {self.rng.choice(['true', 'false'])}}}")

    def hoist_code(self):
        self.emit(f"apply_licm to {self.named(*LOOPS)}")

    def tidy(self):
        patterns = "apply_patterns to %root { transform.apply_patterns.canonicalization }"
        self.emit(self.rng.choice([patterns, "apply_cse to %root", "apply_dce to %root"]))


KINDS = {
    Step.tile: 5,
    Step.tile_in_parallel: 2,
    Step.tile_reduction: 2,
    Step.tile_and_fuse: 2,
    Step.fuse_producer: 5,
    Step.fuse_consumer: 2,
    Step.interchange: 1,
    Step.plain: 1,
    Step.pad: 2,
    Step.pack: 1,
    Step.pack_weights: 1,
    Step.promote: 1,
    Step.flatten: 1,
    Step.specialize: 1,
    Step.split_remainder: 1,
    Step.prefetch: 1,
    Step.vectorize: 3,
    Step.vectorize_all: 2,
    Step.peel: 3,
    Step.unroll: 2,
    Step.hoist: 4,
    Step.hoist_code: 1,
    Step.tidy: 2,
}


def scheduled(rng, payload, steps):
    """Adds each step that is legal to `steps`. One that is refused has to leave the module as it was."""
    context = new_context()
    module, count = parse_module(context, payload), rng.randint(2, MAX_STEPS)
    if rng.random() < BUFFER_SHARE:
        steps.append("  // After declare-interface and bufferize:\n")
        DeclareInterface().apply(context, module)
        bufferize(module)
    for number in range(ATTEMPTS):
        text = Step(rng, module, number).text
        if not text:
            continue
        steps.append(text)
        before, script = list(module.walk()), parse_module(context, with_script("", [text]))
        module.body.block.add_op(script)
        try:
            TransformInterpreter().apply(context, module)
            module.body.block.erase_op(script)
        except ScriptError:
            module.body.block.erase_op(script)
            assert list(module.walk()) == before
            steps.pop()
        if len(steps) >= count or len(list(module.walk())) > MAX_OPS:
            break
    verify(module)
    return module


def check_script(seed, folder):
    """Gives the script's steps. A failure comes with the kernel and the script, which glow-opt takes as they are."""
    rng, steps = random.Random(seed), []
    payload, inputs = random_kernel(rng)
    level = rng.choice([0, 2])
    try:
        expected = interpret(parse_module(new_context(), payload), inputs)
        (folder / "scheduled.mlir").write_text(to_text(scheduled(rng, payload, steps)))
        executable = Executable(compile_bundle(folder / "scheduled.mlir", opt_level=level), 2)
        actual = executable.run({info.name: x for info, x in zip(executable.inputs, inputs)})
        assert_close(actual, expected, tolerance=0)
    except Exception as error:
        shapes = [x.shape for x in inputs]
        error.add_note(f"// opt_level {level}, shapes {shapes}\n{with_script(payload, steps)}")
        raise
    return steps
