from dataclasses import dataclass, replace

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from glow.dialects import rewriting, shaped
from glow.dialects.attributes import get, to_attribute
from glow.dialects.decoding import CACHE_ATTRIBUTE, DECODING_ATTRIBUTE, NEW_AXIS, PAST_AXIS, read_decoding
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Shape
from glow.dialects.model_info import read_model_info, write_model_info
from glow.dialects.module import entry_function, interface_of, write_interface
from glow.dialects.remarks import remark
from glow.dialects.rewriting import erase_dead_ops, returns_of, update_signature, users
from glow.dialects.shapes import SIZE_ATTRIBUTE, Window, constant_int, dim_of, producer, shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.types import (
    F32,
    I64,
    INDEX,
    bit_width,
    compatible,
    element_type,
    is_float,
    static_sizes,
    tensor_type,
)
from glow.passes.decoding.last_position import one_row
from glow.passes.decoding.limits import SizeChecks, may_mask_later_tokens
from glow.support.errors import ModelError
from glow.support.interface import Interface, TensorInfo
from glow.targets.decoding import COUNT, LENGTH, LOGITS, MAX_LENGTH_KEY, TOKENS, Decoding


@dataclass(frozen=True)
class AppendInPlace(ModulePass):
    """Gives each cache of a decoder a fixed size, and writes the new keys and values after the positions it has filled.

    It acts on a module that `prepare-decoder` has marked. The entry becomes a step of static shapes. That takes
    `count` tokens after `length` earlier ones, and gives the logits of the last. A result that is not its cache with
    more positions joined on is copied there whole. The cache is shorter than asked if the model's own checks demand
    it, and a step takes one token if they allow no more, or if the model lacks a causal mask.

        %present = tensor.concat dim(2) %past, %new
    becomes
        %next = tensor.insert_slice %new into %cache[0, 0, %length, 0] [1, 3, %count, 64]
        %present = tensor.extract_slice %next[0, 0, 0, 0] [1, 3, %length + %count, 64]
    """

    name = "append-in-place"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if (asked := read_decoding(op)) is None:
            return
        entry, interface = entry_function(op), interface_of(op)
        (terminator,) = returns_of(entry)
        tokens, *pasts = old = entry.args
        infos: dict[SSAValue, TensorInfo] = dict(zip(pasts, interface.inputs[1:]))
        count = shape_of(tokens)[-1]
        length = shape_of(pasts[0])[infos[pasts[0]].shape.index(PAST_AXIS)]
        caches = _caches(infos, terminator)
        decoding = _allowed(entry, asked, count, length)

        step = _Step(entry, decoding, is_single=NEW_AXIS not in interface.inputs[0].shape)
        step.give_tokens(tokens)
        wholes = [step.give_past(cache) for cache in caches]
        updated = [step.append(cache, whole) for cache, whole in zip(caches, wholes)]
        logits = _last_logits(Emitter.at(terminator), terminator.operands[0], step.count)
        terminator.operands = [logits, *updated]
        for argument in old:
            entry.body.block.erase_arg(argument)
        erase_dead_ops(entry)
        entry.properties["arg_attrs"] = to_attribute({CACHE_ATTRIBUTE: None} if x in wholes else {} for x in entry.args)
        update_signature(entry)
        stored = [replace(infos[x.past], shape=static_sizes(whole.type)) for x, whole in zip(caches, wholes)]
        _describe(op, decoding, static_sizes(logits.type), stored)


@dataclass(frozen=True)
class _Cache:
    name: str
    past: SSAValue
    axis: int
    shape: Shape
    """With all its positions."""
    terminator: Operation
    position: int
    """That of its present among the results."""

    @property
    def misfit(self) -> str:
        return f"the cache '{self.name}' does not come back with just one more position for each new token"

    def window(self, start: Dim, length: Dim) -> Window:
        offsets = [start if axis == self.axis else 0 for axis in range(len(self.shape))]
        return Window.dense(offsets, [length if axis == self.axis else size for axis, size in enumerate(self.shape)])

    def written(self, emit: Emitter, part: SSAValue, whole: SSAValue, start: Dim, length: Dim) -> SSAValue:
        window, element = self.window(start, length), element_type(whole.type)
        if (given := shape_of(part)[self.axis]) != length:
            emit.check(emit.compare("eq", *emit.indices([given, length])), self.misfit)
        part = shaped.cast(emit, _converted(emit, part, element), tensor_type(window.sizes, element))
        return shaped.insert(emit, part, whole, window)


def _caches(infos: dict[SSAValue, TensorInfo], terminator: Operation) -> list[_Cache]:
    sources = [_copied_arguments(value) & infos.keys() for value in terminator.operands]
    caches = []
    for past, info in infos.items():
        if {past} not in sources:
            raise ModelError(
                f"the model takes the cache '{info.name}', and no output gives it back with the new tokens"
            )
        position, axis = sources.index({past}), info.shape.index(PAST_AXIS)
        shape = shape_of(terminator.operands[position])
        open_axes = [own for own, size in enumerate(shape) if not isinstance(size, int)]
        caches.append(_Cache(info.name, past, axis, shape, terminator, position))
        if not compatible(past.type, tensor_type(shape, element_type(past.type))) or open_axes != [axis]:
            raise ModelError(caches[-1].misfit)
    return caches


def _copied_arguments(value: SSAValue) -> set[SSAValue]:
    """The arguments whose elements reach it without being summed."""
    found, waiting = {value}, [value]
    while waiting:
        current = waiting.pop()
        structured = Structured.of(current.owner)
        if isinstance(current, OpResult) and not (structured and structured.reduction_loops):
            ops = [] if current.op.name == "tensor.dim" else current.op.walk()
            new = {operand for op in ops if op.name != "tensor.dim" for operand in op.operands} - found
            waiting += new
            found |= new
    return found


def _allowed(entry: FuncOp, asked: Decoding, count: Dim, length: Dim) -> Decoding:
    checks = SizeChecks(entry.body.block, count, length)
    longest = checks.longest_context(asked.max_length)
    if count == 1 or not checks.allow(count=2, past=1):
        remark(entry, "takes one token at a time: its shapes allow no more after a past")
    elif not may_mask_later_tokens(entry.body.block, count):
        remark(entry, "takes one token at a time: nothing in it hides later tokens from a query")
    else:
        return Decoding(longest, min(asked.chunk_length, longest))
    return Decoding(longest, 1)


class _Step:
    """Adds the new arguments, and puts what it makes of them in the place of the old ones."""

    def __init__(self, entry: FuncOp, decoding: Decoding, is_single: bool) -> None:
        self._block, self._decoding = entry.body.block, decoding
        assert self._block.first_op is not None
        self._emit = emit = Emitter.at(self._block.first_op)
        emit.location = entry.location
        chunk, longest = decoding.chunk_length, decoding.max_length
        self._tokens = self._argument([chunk], I64)
        count, length = (emit.value("tensor.extract", [self._argument([], I64)], I64) for _ in (COUNT, LENGTH))
        zero, one, most, room = (emit.constant(number, I64) for number in (0, 1, chunk, longest))
        emit.check(emit.compare("ult", emit.pure("arith.subi", [count, one]), most), f"count must be from 1 to {chunk}")
        emit.check(emit.compare("sge", length, zero), "length must not be negative")
        fits = emit.compare("sle", length, emit.pure("arith.subi", [room, count]))
        emit.check(fits, f"the context is full: the cache holds {longest} positions")
        self.count = 1 if is_single else self._size(count, chunk)
        self.length = self._size(length, longest - 1)

    def _argument(self, shape: Shape | list[int], element: Attribute) -> SSAValue:
        return self._block.insert_arg(tensor_type(shape, element), len(self._block.args))

    def _size(self, number: SSAValue, most: int) -> Dim:
        cast = self._emit.op("arith.index_cast", [number], [INDEX])
        cast.attributes[SIZE_ATTRIBUTE] = to_attribute(most)
        return dim_of(cast.results[0])

    def _give(self, old: SSAValue, new: SSAValue) -> None:
        """Sizes go straight to their users, so that later passes trace them to the two that have bounds."""
        for size in [user for user in users(old) if user.name == "tensor.dim"]:
            rewriting.replace(size, [self._emit.index(shape_of(new)[constant_int(size.operands[1]) or 0])])
        old.replace_all_uses_with(shaped.cast(self._emit, new, old.type))

    def give_tokens(self, old: SSAValue) -> None:
        new = shaped.take(self._emit, self._tokens, Window.dense([0], [self.count]))
        new = _converted(self._emit, new, element_type(old.type))
        self._give(old, shaped.reshape(self._emit, new, [*shape_of(old)[:-1], self.count]))

    def give_past(self, cache: _Cache) -> SSAValue:
        whole = self._argument(cache.window(0, self._decoding.max_length).sizes, element_type(cache.past.type))
        past = shaped.take(self._emit, whole, cache.window(0, self.length))
        self._give(cache.past, past)
        return whole

    def append(self, cache: _Cache, whole: SSAValue) -> SSAValue:
        present = cache.terminator.operands[cache.position]
        join = producer(_before_conversions(present), "tensor.concat")
        if join is None or not self._appends(join, cache.axis, whole):
            remark(cache.terminator, "copies a whole cache at each step: it is not just joined with the new positions")
            emit = Emitter.at(cache.terminator)
            return cache.written(emit, present, whole, 0, self.length + self.count)
        emit = Emitter.at(join)
        updated = cache.written(emit, join.operands[1], whole, self.length, self.count)
        filled = shaped.take(emit, updated, cache.window(0, self.length + self.count))
        filled = _converted(emit, filled, element_type(join.results[0].type))
        rewriting.replace(join, [shaped.cast(emit, filled, join.results[0].type)])
        return updated

    def _appends(self, join: Operation, axis: int, whole: SSAValue) -> bool:
        past = producer(_before_conversions(join.operands[0]), "tensor.extract_slice")
        return len(join.operands) == 2 and get(join, "dim") == axis and past is not None and past.operands[0] is whole


def _before_conversions(value: SSAValue) -> SSAValue:
    """The tensor that this one is, in another type of float or with other sizes static."""
    if (cast := producer(value, "tensor.cast")) is not None:
        return _before_conversions(cast.operands[0])
    op = Structured.of(value.owner)
    if op is None or not op.is_elementwise or [x.subscripts for x in op.inputs] != [op.output.subscripts]:
        return value
    only_converts = all(inner.name in ("arith.extf", "arith.truncf", "linalg.yield") for inner in op.body.ops)
    is_whole = len(shape_of(value)) == len(shape_of(op.inputs[0].value))
    return _before_conversions(op.inputs[0].value) if only_converts and is_whole else value


def _converted(emit: Emitter, value: SSAValue, element: Attribute) -> SSAValue:
    source = element_type(value.type)
    if source == element:
        return value
    if is_float(source) and F32 not in (source, element):
        return _converted(emit, _converted(emit, value, F32), element)
    tracer = Tracer(emit, shape_of(value))
    name = ("ext" if bit_width(source) < bit_width(element) else "trunc") + ("f" if is_float(source) else "i")
    converted = tracer.body.pure(f"arith.{name}", [tracer.read(Access(value, tracer.point))], element)
    return tracer.generate(shape_of(value), converted)


def _last_logits(emit: Emitter, logits: SSAValue, count: Dim) -> SSAValue:
    *rows, vocabulary = shape_of(logits) or (None,)
    is_row = isinstance(vocabulary, int) and is_float(element_type(logits.type))
    if vocabulary is None or not is_row or [size for size in rows if size != 1] not in ([], [count]):
        raise ModelError("the model gives no logits: they must be a row of floats for each token, or for the last")
    for axis in (axis for axis, size in enumerate(rows) if size != 1):
        logits = one_row(emit, logits, axis, count - 1)
    return shaped.reshape(emit, _converted(emit, logits, F32), [vocabulary])


def _describe(module: ModuleOp, decoding: Decoding, logits: tuple[int, ...], caches: list[TensorInfo]) -> None:
    shapes = {TOKENS: (decoding.chunk_length,), COUNT: (), LENGTH: ()}
    inputs = [TensorInfo(name, np.dtype("int64"), shape) for name, shape in shapes.items()]
    write_interface(module, Interface((*inputs, *caches), (TensorInfo(LOGITS, np.dtype("float32"), logits), *caches)))
    info = read_model_info(module)
    write_model_info(module, replace(info, metadata={**info.metadata, MAX_LENGTH_KEY: str(decoding.max_length)}))
    del module.attributes[DECODING_ATTRIBUTE]
