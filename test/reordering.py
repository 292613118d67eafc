"""Reorders independent ops at random, and describes IR in a way that no such reordering changes."""

import hashlib
import random
from collections import Counter

from xdsl.dialects.builtin import DenseResourceAttr
from xdsl.traits import IsTerminator

from glow.dialects.rewriting import free_values, is_pure
from glow.dialects.types import is_tensor
from glow.dialects.weights import array_of

DRAWING = ("onnx.Random", "onnx.Bernoulli", "onnx.Multinomial", "onnx.Dropout", "onnx.Custom")
"""An op without a seed of its own draws the numbers that its place gives it."""
CHECKING = ("cf.assert", "func.call", "llvm.call")


def has_effects(op):
    if op.name == "func.call" and op.results and all(map(is_tensor, op.result_types)):
        return False
    if op.name == "onnx.Custom" and op.operator.startswith("glow."):
        return False
    return not is_pure(op) or any(inner.name.startswith(DRAWING) for inner in op.walk())


def shuffle(module, seed, bodies=True):
    """Puts the ops of every block in a random valid order. That reorders each value's list of uses too.

    Ops with effects keep their order. An op with operands never rises above a check, since that may protect it.
    Without `bodies`, the bodies of structured ops stay as they are.
    """
    dice = random.Random(seed)
    for block in list(module.walk_blocks()):
        owner = block.parent_op()
        if owner is not module and (bodies or owner.dialect_name() != "linalg"):
            _shuffle_block(block, dice)
    for op in module.walk():
        op.operands = list(op.operands)


def _shuffle_block(block, dice):
    ops = list(block.ops)
    terminator = ops.pop() if ops and ops[-1].has_trait(IsTerminator) else None
    needed = _predecessors(ops)
    placed = set()

    def place(op):
        """Depth first, which unlike a choice among the ready ops lets one branch run far ahead of another."""
        pending = [op]
        while pending:
            if missing := [other for other in needed[pending[-1]] if other not in placed]:
                pending.append(dice.choice(missing))
            elif (ready := pending.pop()) not in placed:
                placed.add(ready)
                ready.detach()
                block.add_op(ready)

    for op in dice.sample(ops, len(ops)):
        place(op)
    if terminator is not None:
        terminator.detach()
        block.add_op(terminator)


def _predecessors(ops):
    """By op, those that must come before it."""
    needed, last_effect, last_check = {}, [], []
    for op in ops:
        operands = free_values([op])
        needed[op] = [value.owner for value in operands if value.owner in needed]
        if operands or op.regions:
            needed[op] += last_check
        if has_effects(op):
            needed[op] += last_effect
            last_effect = [op]
        if has_effects(op) and any(inner.name in CHECKING for inner in op.walk()):
            last_check = [op]
    return needed


def dataflow(module, locations=False):
    """Counts each op by its name and a digest of what it computes. Equal for two modules with the same graph.

    The names of weights and the order of independent ops play no part, and nor do locations unless asked for.
    """
    digests, counts = {}, Counter()

    def describe(op, depth):
        """Gives its digest, and those of its results to `digests`."""
        for region in op.regions:
            for position, block in enumerate(region.blocks):
                digests[block] = position
        regions = [[describe_block(block, depth + 1) for block in region.blocks] for region in op.regions]
        attributes = sorted((name, _contents(value)) for name, value in (op.properties | op.attributes).items())
        operands = [digests.get(operand) for operand in (*op.operands, *op.successors)]
        location = str(op.location) if locations else None
        digest = _digest(op.name, operands, attributes, [*map(str, op.result_types)], regions, location)
        digests.update({result: (digest, result.index) for result in op.results})
        counts[op.name, digest] += 1
        return digest

    def describe_block(block, depth):
        digests.update({argument: (depth, digests[block], argument.index) for argument in block.args})
        described = {op: describe(op, depth) for op in block.ops}
        effects = [digest for op, digest in described.items() if has_effects(op)]
        return _digest([*map(str, block.arg_types)], sorted(described.values()), effects)

    describe(module, 0)
    return counts


def _contents(attribute):
    if isinstance(attribute, DenseResourceAttr):
        return hashlib.sha256(array_of(attribute).tobytes()).hexdigest()
    return str(attribute)


def _digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
