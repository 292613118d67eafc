"""Random contractions, windows and reductions in linalg, with a producer, an init and an epilogue around them."""

from dataclasses import dataclass

import numpy as np

DTYPES = {"f32": np.float32, "i32": np.int32, "i8": np.int8, "i1": np.bool_}
COMBINERS = {"f32": ["addf", "addf", "maximumf", "minnumf"], "i32": ["addi", "addi", "maxsi", "xori"]}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    is_dynamic: tuple[bool, ...]
    element: str

    @property
    def type(self):
        sizes = ("?" if dynamic else str(size) for size, dynamic in zip(self.shape, self.is_dynamic))
        return f"tensor<{'x'.join([*sizes, self.element])}>"


class Kernel:
    """A subscript is a dictionary of the factor of each loop, by the loop's name."""

    def __init__(self, rng):
        self.rng, self.lines, self.arguments, self.inputs = rng, [], [], []
        self.element = rng.choice(["f32", "f32", "i32"])
        self.suffix = self.element[0]
        self.extents, self.dynamic = {}, set()
        self.dynamic_share = rng.choice([0, 0, 0.3, 0.7])

    def loops(self, names, extents=(1, 2, 3, 4, 5, 6, 7, 8)):
        for name in names:
            self.extents[name] = self.rng.choice(extents)
            if self.rng.random() < self.dynamic_share:
                self.dynamic.add(name)
                if name in "mnkabc" and self.rng.random() < 0.06:
                    self.extents[name] = 0

    def value(self, text, like):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return Tensor(f"%v{len(self.lines) - 1}", like.shape, like.is_dynamic, like.element)

    def numbers(self, shape, element):
        return np.random.default_rng(self.rng.getrandbits(32)).integers(-3, 4, shape).astype(DTYPES[element])

    def argument(self, subscripts, element, may_be_constant=False, border=0):
        """Just large enough for these subscripts, but for a `border` along those that are sums."""
        spans = (1 + sum((self.extents[x] - 1) * factor for x, factor in sub.items()) for sub in subscripts)
        shape = tuple(span - border * (len(sub) > 1) for span, sub in zip(spans, subscripts))
        is_dynamic = tuple(not self.dynamic.isdisjoint(subscript) for subscript in subscripts)
        tensor = Tensor(f"%x{len(self.arguments)}", shape, is_dynamic, element)
        array = self.numbers(shape, element)
        if may_be_constant and not any(is_dynamic) and self.rng.random() < 0.5:
            return self.value(f"arith.constant dense<{array.tolist()}> : {tensor.type}", tensor)
        self.arguments.append(tensor)
        self.inputs.append(array)
        return tensor

    def empty(self, like):
        """Sometimes it is the tensor itself, which then must not be overwritten while others need it."""
        if self.rng.random() < 0.15:
            return like
        sizes = []
        for axis in np.flatnonzero(like.is_dynamic):
            position = self.value(f"arith.constant {axis} : index", like)
            sizes.append(self.value(f"tensor.dim {like.name}, {position.name} : {like.type}", like).name)
        return self.value(f"tensor.empty({', '.join(sizes)}) : {like.type}", like)

    def generic(self, loops, reductions, operands, body):
        """`operands` are tensors with their subscripts, the output last. The body computes %y from %e0 and on."""
        maps = []
        for _, subscripts in operands:
            sums = (" + ".join(f"{x} * {factor}" for x, factor in sub.items()) for sub in subscripts)
            maps.append(f"affine_map<({', '.join(loops)}) -> ({', '.join(sums)})>".replace(" * 1", ""))
        kinds = ", ".join('"reduction"' if name in reductions else '"parallel"' for name in loops)
        *inputs, output = tensors = [tensor for tensor, _ in operands]
        elements = ", ".join(f"%e{position}: {tensor.element}" for position, tensor in enumerate(tensors))
        lines = [
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{kinds}]}}",
            f"{self.operands(inputs, output)} {{",
            f"^bb0({elements}):",
            *body,
            f"linalg.yield %y : {output.element}",
            f"}} -> {output.type}",
        ]
        return self.value("\n    ".join(lines), output)

    def operands(self, inputs, output):
        names, types = ", ".join(x.name for x in inputs), ", ".join(x.type for x in inputs)
        return f"ins({names} : {types}) outs({output.name} : {output.type})"

    def doubled(self, tensor):
        loops = [f"d{axis}" for axis in range(len(tensor.shape))]
        operands = [(tensor, plain(loops)), (self.empty(tensor), plain(loops))]
        return self.generic(loops, "", operands, [f"%y = arith.add{tensor.element[0]} %e0, %e0 : {tensor.element}"])

    def number(self, value, like):
        literal = float(value) if like.element == "f32" else value
        return self.value(f"arith.constant {literal} : {like.element}", like).name

    def padded(self, subscripts, element):
        source = self.argument(subscripts, element, border=1)
        border = [int(len(subscript) > 1) for subscript in subscripts]
        low = [size * self.rng.randint(0, 1) for size in border]
        high = [size - before for size, before in zip(border, low)]
        whole = Tensor("", tuple(map(sum, zip(source.shape, border))), source.is_dynamic, element)
        positions = ", ".join(f"%i{axis}: index" for axis in range(len(border)))
        body = f"^bb0({positions}): tensor.yield {self.number(1, source)} : {element}"
        return self.value(
            f"tensor.pad {source.name} low{low} high{high} {{ {body} }} : {source.type} to {whole.type}", whole
        )

    def start(self, kept):
        """An argument, a fill or a broadcast."""
        given, choice = self.argument(plain(kept), self.element), self.rng.random()
        if choice < 0.25:
            return given
        if choice < 0.7 or not kept:
            empty, number = self.empty(given), self.number(self.rng.randint(0, 1), given)
            text = f"linalg.fill ins({number} : {self.element}) outs({empty.name} : {empty.type}) -> {empty.type}"
            return self.value(text, empty)
        operands = [(self.argument(plain(kept[-1:]), self.element), plain(kept[-1:])), (self.empty(given), plain(kept))]
        return self.generic(kept, "", operands, [f"%y = arith.add{self.suffix} %e0, %e0 : {self.element}"])

    def epilogue(self, sums, kept):
        order = self.shuffled(kept) if self.rng.random() < 0.2 else kept
        other = self.argument(plain(order), self.element)
        operands = [(sums, plain(kept)), (other, plain(order)), (self.empty(other), plain(order))]
        body = [f"%y = arith.sub{self.suffix} %e0, %e1 : {self.element}"]
        if kept and self.rng.random() < 0.3:
            body = [
                f"%i = linalg.index {self.rng.randrange(len(kept))} : index",
                "%n = arith.index_cast %i : index to i32",
                "%t = arith.sitofp %n : i32 to f32" if self.suffix == "f" else "%t = arith.addi %n, %e1 : i32",
                f"%y = arith.sub{self.suffix} %e0, %t : {self.element}",
            ]
        return self.generic(kept, "", operands, body)

    def shuffled(self, names):
        return self.rng.sample(list(names), len(names))

    def data(self, subscripts, element):
        is_window = any(len(subscript) > 1 for subscript in subscripts)
        tensor = self.padded(subscripts, element) if is_window and self.rng.random() < 0.4 else None
        tensor = tensor or self.argument(subscripts, element)
        return self.doubled(tensor) if self.rng.random() < 0.25 else tensor

    def products(self, data, weights, kept, reductions):
        narrow = "i8" if self.element == "i32" and self.rng.random() < 0.5 else self.element
        operands = [(self.data(data, narrow), data), (self.argument(weights, narrow, may_be_constant=True), weights)]
        operands.append((self.start(kept), plain(kept)))
        if [data, weights, kept] == [plain("mk"), plain("kn"), list("mn")]:
            *inputs, output = (tensor for tensor, _ in operands)
            return self.value(f"linalg.matmul {self.operands(inputs, output)} -> {output.type}", output)
        widening = [f"%w{x} = arith.extsi %e{x} : i8 to i32" for x in range(2) if narrow == "i8"]
        body = [
            *widening,
            f"%p = arith.mul{self.suffix} {'%w0, %w1' if widening else '%e0, %e1'} : {self.element}",
            f"%y = arith.add{self.suffix} %e2, %p : {self.element}",
        ]
        return self.generic([*kept, *reductions], reductions, operands, body)

    def combined(self, data, others, kept, reductions):
        """`others` are the subscripts of an operand that only gives loops their extents."""
        operands = [(self.data(data, self.element), data), (self.argument(others, "i1"), others)]
        operands.append((self.start(kept), plain(kept)))
        body = [f"%y = arith.{self.rng.choice(COMBINERS[self.element])} %e2, %e0 : {self.element}"]
        choice = self.rng.random()
        if choice < 0.15:
            # The order of these terms matters.
            body = [f"%y = arith.sub{self.suffix} %e0, %e2 : {self.element}"]
        elif choice < 0.3 and self.suffix == "f":
            body = [
                "%z = arith.constant -0.0 : f32",
                "%t = arith.select %e1, %e0, %z : f32",
                "%y = arith.addf %e2, %t : f32",
            ]
        return self.generic(self.shuffled([*kept, *reductions]), reductions, operands, body)

    def contraction(self):
        self.loops("mnk")
        if self.rng.random() < 0.35:
            return self.products(plain("mk"), plain("kn"), list("mn"), "k"), list("mn")
        self.loops("bl", (1, 2, 3))
        batch, more = self.rng.choice(["", "b"]), self.rng.choice(["", "", "l"])
        kept = self.shuffled(batch + self.rng.choice(["mn", "mn", "m"]))
        data, weights = self.shuffled(f"{batch}mk{more}"), self.shuffled(f"{batch}k{more}" + "n" * ("n" in kept))
        return self.products(plain(data), plain(weights), kept, more + "k"), kept

    def window(self):
        self.loops("yxcf", (1, 2, 3, 4, 5))
        self.loops("uv", (2, 3))
        pairs = ["yu", "xv"][: self.rng.randint(1, 2)]
        sliding = [{a: self.rng.choice([1, 1, 2]), b: self.rng.choice([1, 1, 2])} for a, b in pairs]
        positions, taps = map("".join, zip(*pairs))
        data = self.rng.choice([[*sliding, {"c": 1}], [{"c": 1}, *sliding]])
        kind = self.rng.choice(["convolution", "depthwise", "pooling"])
        kept = list(positions + ("f" if kind == "convolution" else "c"))
        if kind == "pooling":
            return self.combined(data, plain(taps), kept, taps), kept
        if kind == "depthwise":
            return self.products(data, plain(taps + "c"), kept, taps), kept
        return self.products(data, plain(taps + "cf"), kept, taps + "c"), kept

    def reduction(self):
        loops = "abc"[: self.rng.randint(1, 3)]
        self.loops(loops)
        reductions = self.rng.sample(loops, self.rng.randint(1, len(loops)))
        kept = [name for name in loops if name not in reductions]
        return self.combined(plain(loops), plain(kept[:1]), kept, reductions), kept


def plain(loops):
    return [{name: 1} for name in loops]


def random_kernel(rng):
    """The text of a function, and inputs for it."""
    kernel = Kernel(rng)
    result, kept = rng.choice([kernel.contraction, kernel.window, kernel.reduction])()
    results = [result]
    if rng.random() < 0.6:
        results = [kernel.epilogue(result, kept), *(results if rng.random() < 0.2 else [])]
    arguments = ", ".join(f"{tensor.name}: {tensor.type}" for tensor in kernel.arguments)
    names, types = ", ".join(x.name for x in results), ", ".join(x.type for x in results)
    body = "\n  ".join([*kernel.lines, f"return {names} : {types}"])
    return f"func.func @main_graph({arguments}) -> ({types}) {{\n  {body}\n}}\n", kernel.inputs
