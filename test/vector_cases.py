"""Random functions of the vector dialect, each with its arguments and with the results that numpy works out."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from opt_runner import glow_opt, saved

from oracle import assert_close, build

NAMES = {"float32": "f32", "int32": "i32", "int64": "index", "bool": "i1"}
COMBINERS = {"add": np.add, "mul": np.multiply, "maxsi": np.maximum, "minsi": np.minimum, "xor": np.bitwise_xor}


@dataclass(frozen=True)
class Case:
    text: str
    arguments: list
    results: list

    def check(self, folder, opt_level=0, passes=None):
        path = saved(folder, self.text)
        if passes:
            path = saved(folder, glow_opt(path, "-p", passes).stdout)
        executable = build(path, threads=1, opt_level=opt_level)
        inputs = {info.name: argument for info, argument in zip(executable.inputs, self.arguments)}
        assert_close(executable.run(inputs), self.results, 0)


def type_of(array, kind="vector"):
    """A scalar, if the array has no axes and no kind is given."""
    element = NAMES[array.dtype.name]
    return f"{kind}<{''.join(f'{size}x' for size in array.shape)}{element}>" if kind else element


def _function(types, results, body):
    arguments = ", ".join(f"%{name}: {type}" for name, type in types.items())
    returned = ", ".join(f"%r{position}" for position in range(len(results)))
    return (
        f"func.func @f({arguments}) -> ({', '.join(results)}) {{\n{body}\nreturn {returned} : {', '.join(results)}\n}}"
    )


def _integers(random, shape):
    return np.array(random.integers(-9, 10, shape), np.int32)


def _mask(random, shape):
    """The op that makes `%mask` from the argument `%bits`, that argument, and the mask."""
    bits = np.array(random.random(shape) < 0.7)
    form = random.choice(["argument", "create_mask", "constant_mask"])
    if form == "argument":
        return f"%mask = arith.andi %bits, %bits : {type_of(bits)}", bits, bits
    counts = [int(random.integers(form == "constant_mask", size + 1)) for size in shape]
    box = np.zeros(shape, bool)
    box[tuple(map(slice, counts))] = True
    if form == "constant_mask":
        return f"%mask = vector.constant_mask {counts} : {type_of(bits)}", bits, box
    constants = "".join(f"%n{axis} = arith.constant {count} : index\n" for axis, count in enumerate(counts))
    operands = ", ".join(f"%n{axis}" for axis in range(len(shape)))
    return f"{constants}%mask = vector.create_mask {operands} : {type_of(bits)}", bits, box


def transfer(seed):
    """A read or a write that may permute, broadcast, run out of bounds and be masked."""
    random = np.random.default_rng(seed)
    is_read, kind = random.random() < 0.55, random.choice(["tensor", "memref"])
    array = _integers(random, random.integers(2, 7, random.integers(0, 4)))
    axes = random.permutation(array.ndim).tolist()[: random.integers(array.ndim // 2, array.ndim + 1)]
    for _ in range(random.integers(0, 3) if is_read else 0):
        axes.insert(random.integers(len(axes) + 1), None)
    vector = _integers(random, random.integers(1, 6, len(axes)))
    start = [int(random.integers(size)) for size in array.shape]
    moving = sorted((x for x in range(len(axes)) if axes[x] is not None), key=axes.__getitem__)
    making, bits, mask = _mask(random, [vector.shape[x] for x in moving] or [1])
    masking = random.choice(["none", "operand", "region"])

    read, written = np.full_like(vector, 77), array.copy()
    for point in np.ndindex(vector.shape):
        place = tuple(first + (point[axes.index(axis)] if axis in axes else 0) for axis, first in enumerate(start))
        is_on = masking == "none" or mask[tuple(point[x] for x in moving) or 0]
        if is_on and all(x < size for x, size in zip(place, array.shape)):
            read[point], written[place] = array[place], vector[point]

    fits = (x is None or start[x] + size <= array.shape[x] for x, size in zip(axes, vector.shape))
    in_bounds = ", ".join(str(bool(fit and random.random() < 0.7)).lower() for fit in fits)
    dims = ", ".join(f"d{axis}" for axis in range(array.ndim))
    picked = ", ".join("0" if axis is None else f"d{axis}" for axis in axes)
    rest = ", %mask" if masking == "operand" else ""
    rest += f" {{in_bounds = [{in_bounds}], permutation_map = affine_map<({dims}) -> ({picked})>}}"
    address = f"%x[{', '.join(f'%i{axis}' for axis in range(array.ndim))}]"
    whole = type_of(array, kind) if seed % 2 else f"{kind}<{'?x' * array.ndim}i32>"
    if is_read:
        op, result = f"vector.transfer_read {address}, %padding{rest} : {whole}, {type_of(vector)}", type_of(vector)
    else:
        op, result = f"vector.transfer_write %v, {address}{rest} : {type_of(vector)}, {whole}", whole
    has_result = is_read or kind == "tensor"
    if masking == "region":
        op = f"vector.mask %mask {{ {op} }} : {type_of(bits)}" + (f" -> {result}" if has_result else "")
    op = f"%r0 = {op}" if has_result else f"{op}\n%r0 = memref.cast %x : {whole} to {whole}"
    types = {"bits": type_of(bits), "x": whole, "v": type_of(vector), "padding": "i32"}
    types |= {f"i{axis}": "index" for axis in range(array.ndim)}
    arguments = [bits, array, vector, np.array(77, np.int32), *map(np.array, start)]
    return Case(_function(types, [result], f"{making}\n{op}"), arguments, [read if is_read else written])


def masked_contraction(seed):
    random = np.random.default_rng(seed)
    kind = random.choice(["add", "add", "maxsi", "xor"])
    forms = ["ik,kj,ij", "ki,jk,ji", "ik,k,i", "k,k,", "ijk,ikl,ijl", "ikl,lk,i"]
    operands = random.choice(forms).split(",")
    extents = {loop: int(random.integers(1, 6)) for loop in random.permutation(sorted(set("".join(operands))))}
    left, right, start = (_integers(random, [extents[loop] for loop in own]) for own in operands)
    making, bits, mask = _mask(random, list(extents.values()))
    total = start.copy()
    for point in zip(*np.nonzero(mask)):
        a, b, c = (tuple(dict(zip(extents, point))[loop] for loop in own) for own in operands)
        total[c] = COMBINERS[kind](total[c], left[a] * right[b])
    maps = ", ".join(f"affine_map<({', '.join(extents)}) -> ({', '.join(own)})>" for own in operands)
    iterators = ", ".join('"parallel"' if loop in operands[2] else '"reduction"' for loop in extents)
    result = type_of(start, "vector" if start.ndim else None)
    body = f"""{making}
    %r0 = vector.mask %mask {{
      vector.contract {{indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>}}
        %a, %b, %c : {type_of(left)}, {type_of(right)} into {result}
    }} : {type_of(bits)} -> {result}"""
    types = {"a": type_of(left), "b": type_of(right), "c": result, "bits": type_of(bits)}
    return Case(_function(types, [result], body), [left, right, start, bits], [total])


def scan(seed):
    random = np.random.default_rng(seed)
    kind, is_inclusive = random.choice(list(COMBINERS)), seed % 2
    source = _integers(random, random.integers(1, 6, random.integers(1, 4)))
    axis = int(random.integers(source.ndim))
    initial, terms = _integers(random, np.delete(source.shape, axis)), list(np.moveaxis(source, axis, 0))
    terms = terms if is_inclusive else [initial, *terms[:-1]]
    totals = [reduce(COMBINERS[kind], terms[: count + 1]) for count in range(len(terms))]
    types = {"x": type_of(source), "y": type_of(initial)}
    body = f"""%r0, %r1 = vector.scan <{kind}>, %x, %y {{inclusive = {"true" if is_inclusive else "false"},
        reduction_dim = {axis} : i64}} : {", ".join(types.values())}"""
    return Case(_function(types, list(types.values()), body), [source, initial], [np.stack(totals, axis), totals[-1]])
