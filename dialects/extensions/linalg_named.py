"""The named linalg ops, whose body and indexing maps follow from their name. Each is a row of a table."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, DenseIntOrFPElementsAttr
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, Block, Data, Operation, Region, SSAValue
from xdsl.irdl import AttrSizedOperandSegments, irdl_attr_definition, irdl_op_definition, opt_prop_def
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from glow.dialects.affine import identity, to_map
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.extensions.linalg_syntax import (
    iterator_types,
    parse_operands,
    parse_results,
    print_operands,
    verify_results,
)
from glow.dialects.index import Dim, loop
from glow.dialects.types import I1, bit_width, element_type, is_float, rank

Body = Callable[..., SSAValue]
"""Takes an emitter, an element of each input and the output's element, and gives what is yielded."""
_CASTS = ("cast_signed", "cast_unsigned")


@irdl_attr_definition
class TypeFunctionAttr(Data[str]):
    name = "linalg.type_fn"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.expect(lambda: parser.parse_optional_keyword_in(_CASTS), f"expected {' or '.join(_CASTS)}")

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_op_definition
class NamedOp(LinalgStructuredOperation):
    name = "linalg.named"

    FORMULA: ClassVar[str] = ""
    """As in einsum, or empty if the op is elementwise. In an input, `H` stands for `H * stride + h * dilation`."""
    ARITY: ClassVar[int] = 1
    BODY: ClassVar[Any] = None

    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])
    strides = opt_prop_def(DenseIntOrFPElementsAttr)
    dilations = opt_prop_def(DenseIntOrFPElementsAttr)
    cast = opt_prop_def(TypeFunctionAttr)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        return self._default_maps() if self.indexing_maps is None else self.indexing_maps

    def _default_maps(self) -> ArrayAttr[AffineMapAttr]:
        if not self.FORMULA:
            count = rank(self.operands[-1].type)
            every = to_map(count, identity(count))
            return ArrayAttr([to_map(count, ()), every] if self.name == "linalg.fill" else [every] * len(self.operands))
        *inputs, output = self.FORMULA.replace("->", ",").split(",")
        loops = list(dict.fromkeys(output + "".join(reversed(inputs))))
        windows = [letter for letter in output if letter.isupper()]
        strides, dilations = (_steps(steps, windows) for steps in (self.strides, self.dilations))

        def subscript(letter: str, is_input: bool) -> Dim:
            own = loop(loops.index(letter))
            if is_input and letter in windows:
                return own * strides[letter] + loop(loops.index(letter.lower())) * dilations[letter]
            return own

        return ArrayAttr(
            to_map(len(loops), tuple(subscript(letter, position < len(inputs)) for letter in letters))
            for position, letters in enumerate((*inputs, output))
        )

    def get_iterator_types(self) -> ArrayAttr[IteratorTypeAttr]:
        return iterator_types(self.get_indexing_maps().data[-1])

    def verify_(self) -> None:
        if (len(self.inputs), len(self.outputs)) != (self.ARITY, 1):
            raise VerifyException(f"expected {self.ARITY} inputs and one output")
        if self.name == "linalg.fill" and self.inputs[0].type != element_type(self.outputs[0].type):
            raise VerifyException(f"cannot fill {self.outputs[0].type} with a {self.inputs[0].type}")
        super().verify_()
        verify_results(self)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes: dict[str, Attribute] = {}
        if parser.parse_optional_keyword("indexing_maps"):
            parser.parse_punctuation("=")
            attributes["indexing_maps"] = parser.parse_attribute()
        attributes |= parser.parse_optional_attr_dict()
        inputs, outputs = parse_operands(parser)
        if (len(inputs), len(outputs)) != (cls.ARITY, 1):
            parser.raise_error(f"{cls.name} takes {cls.ARITY} inputs and one output")
        attributes |= parser.parse_optional_attr_dict()
        properties = {name: attributes.pop(name) for name in cls.get_irdl_definition().properties if name in attributes}
        unsigned = properties.get("cast") == TypeFunctionAttr("cast_unsigned")
        op = cls.create(
            operands=[*inputs, *outputs],
            result_types=parse_results(parser),
            properties=properties | {"operandSegmentSizes": segment_sizes(len(inputs), 1)},
            attributes=attributes,
            regions=[cls._body([element_type(value.type) for value in (*inputs, *outputs)], unsigned)],
        )
        if cls.name in ("linalg.matmul", "linalg.batch_matmul"):
            # Upstream's generic form of these always has the maps.
            op.indexing_maps = op.get_indexing_maps()
        return op

    @classmethod
    def _body(cls, types: Sequence[Attribute], unsigned: bool) -> Region:
        emit = Emitter(Block(arg_types=types))
        values: list[SSAValue] = list(emit.block.args)
        if cls.FORMULA or cls.name == "linalg.copy":
            # A pooling's second input only gives the window its shape.
            for position in range(1 if "pooling" in cls.name else cls.ARITY):
                values[position] = _converted(emit, values[position], types[-1], "ui" if unsigned else "si")
        emit.op("linalg.yield", [cls.BODY(emit, *values)])
        return Region(emit.block)

    def print(self, printer: Printer) -> None:
        if self.get_indexing_maps() != self._default_maps():
            printer.print_string(" indexing_maps = ")
            printer.print_attribute(self.get_indexing_maps())
        hidden = ("indexing_maps", "operandSegmentSizes", "linalg.memoized_indexing_maps")
        printer.print_op_attributes(self.properties | self.attributes, reserved_attr_names=hidden)
        print_operands(printer, self)
        if self.results:
            printer.print_string(" -> ")
            printer.print_list(self.result_types, printer.print_attribute)


def _steps(given: Any, windows: Sequence[str]) -> dict[str, int]:
    steps = [1] * len(windows) if given is None else given.get_values()
    if len(steps) != len(windows) or not all(isinstance(step, int) and step > 0 for step in steps):
        raise VerifyException(f"expected {len(windows)} positive strides and dilations")
    return dict(zip(windows, steps))


def _converted(emit: Emitter, value: SSAValue, type: Attribute, sign: str) -> SSAValue:
    if value.type == type:
        return value
    widens = bit_width(value.type) < bit_width(type)
    if is_float(value.type):
        name = ("extf" if widens else "truncf") if is_float(type) else f"fpto{sign}"
    else:
        name = f"{sign}tofp" if is_float(type) else f"ext{sign}" if widens else "trunci"
    return emit.value(f"arith.{name}", [value], type)


_ARITHMETIC = {
    "add": ("addf", "addi", "ori"),
    "sub": ("subf", "subi", "subi"),
    "mul": ("mulf", "muli", "andi"),
    "div": ("divf", "divsi", "divsi"),
    "max": ("maximumf", "maxsi", "maxsi"),
    "min": ("minimumf", "minsi", "minsi"),
}
"""The op for floats, for integers and for booleans."""


def _apply(emit: Emitter, kind: str, a: SSAValue, b: SSAValue) -> SSAValue:
    floats, integers, booleans = _ARITHMETIC[kind]
    return emit.pure(f"arith.{floats if is_float(a.type) else booleans if a.type == I1 else integers}", (a, b))


def _multiply_add(emit: Emitter, a: SSAValue, b: SSAValue, total: SSAValue) -> SSAValue:
    return _apply(emit, "add", total, _apply(emit, "mul", a, b))


def _binary(kind: str) -> Body:
    return lambda emit, a, b, _: _apply(emit, kind, a, b)


def _pooling(kind: str) -> Body:
    return lambda emit, x, _, total: _apply(emit, "add" if kind == "sum" else kind, total, x)


def _calling(name: str) -> Body:
    return lambda emit, *values: emit.pure(name, values[:-1])


def _named(name: str, arity: int, body: Body, formula: str = "") -> type[Operation]:
    fields = {"name": f"linalg.{name}", "ARITY": arity, "BODY": staticmethod(body), "FORMULA": formula}
    return type(f"{name.title().replace('_', '')}Op", (NamedOp,), fields)


_CONTRACTIONS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul": "mk,kn->mn",
    "batch_matvec": "bmk,bk->bm",
    "batch_vecmat": "bk,bkn->bn",
    "batch_matmul": "bmk,bkn->bmn",
    "mmt4d": "mkac,nkbc->mnab",
    "conv_1d": "W,w->W",
    "conv_2d": "HW,hw->HW",
    "conv_3d": "DHW,dhw->DHW",
    "conv_1d_nwc_wcf": "nWc,wcf->nWf",
    "conv_1d_ncw_fcw": "ncW,fcw->nfW",
    "conv_2d_nhwc_hwcf": "nHWc,hwcf->nHWf",
    "conv_2d_nhwc_fhwc": "nHWc,fhwc->nHWf",
    "conv_2d_nchw_fchw": "ncHW,fchw->nfHW",
    "conv_2d_ngchw_fgchw": "ngcHW,fgchw->ngfHW",
    "conv_2d_ngchw_gfchw": "ngcHW,gfchw->ngfHW",
    "conv_2d_nhwgc_gfhwc": "nHWgc,gfhwc->nHWgf",
    "conv_3d_ndhwc_dhwcf": "nDHWc,dhwcf->nDHWf",
    "conv_3d_ncdhw_fcdhw": "ncDHW,fcdhw->nfDHW",
    "depthwise_conv_1d_nwc_wc": "nWc,wc->nWc",
    "depthwise_conv_2d_nhwc_hwc": "nHWc,hwc->nHWc",
    "depthwise_conv_2d_nchw_chw": "ncHW,chw->ncHW",
    "depthwise_conv_2d_nhwc_hwcm": "nHWc,hwcm->nHWcm",
}
_MATH = ("ceil", "erf", "exp", "floor", "log", "round", "rsqrt", "sqrt", "tanh")

OPS = [
    *(_named(name, 2, _multiply_add, formula) for name, formula in _CONTRACTIONS.items()),
    *(_named(f"pooling_nhwc_{kind}", 2, _pooling(kind), "nHWc,hw->nHWc") for kind in ("sum", "max", "min")),
    *(_named(f"pooling_nchw_{kind}", 2, _pooling(kind), "ncHW,hw->ncHW") for kind in ("sum", "max")),
    *(_named(kind, 2, _binary(kind)) for kind in _ARITHMETIC),
    *(_named(name, 1, _calling(f"math.{name}")) for name in _MATH),
    *(_named(name, 1, lambda emit, x, _: x) for name in ("copy", "fill")),
    _named("abs", 1, _calling("math.absf")),
    _named("negf", 1, _calling("arith.negf")),
    _named("powf", 2, _calling("math.powf")),
    _named("select", 3, _calling("arith.select")),
    _named("square", 1, lambda emit, x, _: _apply(emit, "mul", x, x)),
    _named("reciprocal", 1, lambda emit, x, _: _apply(emit, "div", emit.constant(1, x.type), x)),
]
