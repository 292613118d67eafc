"""The named linalg ops, whose body and indexing maps follow from their name. Each is a row of a table."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, DenseIntOrFPElementsAttr, ShapedType
from xdsl.dialects.linalg import Linalg
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation, NamedOperation
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, Block, Data, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.irdl import irdl_attr_definition, irdl_op_definition, opt_prop_def
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

from glow.dialects.affine import identity, to_map
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.extensions import linalg_bodies as bodies
from glow.dialects.extensions.common import require
from glow.dialects.extensions.linalg_formulas import CONTRACTIONS, POOLINGS, QUANTIZED
from glow.dialects.extensions.linalg_syntax import (
    iterator_types,
    parse_operands,
    parse_results,
    print_operands,
    verify_results,
)
from glow.dialects.index import Dim, loop
from glow.dialects.types import element_type, rank

Maps = ArrayAttr[AffineMapAttr]

_WITH_OWN_MAPS = tuple(
    f"linalg.{name}" for name in ("matmul", "batch_matmul", "batch_reduce_matmul", "contract", "elementwise")
)
"""These may be given other maps, and upstream's generic form of them always has the maps."""


class WordAttr(Data[str]):
    WORDS: ClassVar[Sequence[str]] = ()

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.expect(lambda: parser.parse_optional_keyword_in(cls.WORDS), f"expected one of {cls.WORDS}")

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class TypeFunctionAttr(WordAttr):
    name = "linalg.type_fn"

    WORDS: ClassVar = ("cast_signed", "cast_unsigned")


@irdl_attr_definition
class ElementwiseKindAttr(WordAttr):
    name = "linalg.elementwise_kind"

    WORDS: ClassVar = tuple(f"{x}_signed" if x in ("max", "min") else x for x in bodies.ELEMENTWISE)


@irdl_op_definition
class NamedOp(NamedOperation):
    name = "linalg.named"

    FORMULA: ClassVar[str] = ""
    """See `linalg_formulas`. It is empty if the op is elementwise."""
    ARITY: ClassVar[int] = 1
    CONVERTED: ClassVar[int] = 0
    """So many of the first inputs are converted to the output's element type before the body sees them."""
    BODY: ClassVar[Any] = None

    indexing_maps = opt_prop_def(Maps)
    strides = opt_prop_def(DenseIntOrFPElementsAttr)
    dilations = opt_prop_def(DenseIntOrFPElementsAttr)
    cast = opt_prop_def(TypeFunctionAttr)
    kind = opt_prop_def(ElementwiseKindAttr)

    def get_indexing_maps(self) -> Maps:
        return self._default_maps() if self.indexing_maps is None else self.indexing_maps

    def get_default_indexing_maps(self) -> Sequence[AffineMap]:
        return [map.data for map in self._default_maps()]

    def _default_maps(self) -> Maps:
        if self.FORMULA:
            return _maps_of(self.FORMULA, self.strides, self.dilations)
        return _identity_maps(self.operand_types)

    def get_iterator_types(self) -> ArrayAttr[IteratorTypeAttr]:
        return iterator_types(self.get_indexing_maps().data[-1])

    @classmethod
    def _function(cls, properties: Mapping[str, Any]) -> tuple[int, bodies.Body]:
        """The number of inputs, and the body."""
        if cls.name != "linalg.elementwise":
            return cls.ARITY, cls.BODY
        require(isinstance(properties.get("kind"), ElementwiseKindAttr), "expected a kind")
        return bodies.ELEMENTWISE[properties["kind"].data.removesuffix("_signed")]

    def verify_(self) -> None:
        arity, _ = self._function(self.properties)
        require((len(self.inputs), len(self.outputs)) == (arity, 1), "expected {} inputs and one output", arity)
        if self.name == "linalg.fill":
            value, target = self.operand_types
            require(value == element_type(target), "cannot fill {} with a {}", target, value)
        if self.indexing_maps is not None or self.name == "linalg.contract":
            self._verify_given_maps()
        LinalgStructuredOperation.verify_(self)
        verify_results(self)

    def _verify_given_maps(self) -> None:
        require(self.name in _WITH_OWN_MAPS and self.indexing_maps, "only some named ops take, or need, indexing_maps")
        maps = [map.data for map in self.get_indexing_maps()]
        if self.name == "linalg.elementwise":
            return require(len(maps[-1].used_dims()) == maps[-1].num_dims, "every loop must move over the output")
        require(all(map.is_projected_permutation() for map in maps), "each map must name some of the loops, each once")
        if self.FORMULA:
            expected = iterator_types(self._default_maps().data[-1])
            return require(self.get_iterator_types() == expected, "the output's map must have the op's parallel loops")
        summed = set(range(maps[-1].num_dims)) - maps[-1].used_dims()
        require(
            summed and all(summed <= map.used_dims() for map in maps[:-1]), "both inputs must have the summed loops"
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes: dict[str, Attribute] = {}
        for keyword in ("kind", "indexing_maps"):
            if parser.parse_optional_keyword(keyword):
                parser.parse_punctuation("=")
                attributes[keyword] = parser.parse_attribute()
        attributes |= parser.parse_optional_properties_dict() | parser.parse_optional_attr_dict()
        inputs, outputs = parse_operands(parser)
        attributes |= parser.parse_optional_attr_dict()
        properties = {name: attributes.pop(name) for name in cls.get_irdl_definition().properties if name in attributes}
        arity, _ = cls._function(properties)
        if (len(inputs), len(outputs)) != (arity, 1):
            parser.raise_error(f"{cls.name} takes {arity} inputs and one output")
        op = cls.create(
            operands=[*inputs, *outputs],
            result_types=parse_results(parser),
            properties=properties | {"operandSegmentSizes": segment_sizes(len(inputs), 1)},
            attributes=attributes,
            regions=[cls.get_hidden_region(inputs, outputs, properties)],
        )
        if cls.name in _WITH_OWN_MAPS:
            op.indexing_maps = op.get_indexing_maps()
        return op

    @classmethod
    def get_hidden_region(
        cls, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue], properties: Mapping[str, Attribute] = {}
    ) -> Region:
        emit = Emitter(Block(arg_types=[element_type(value.type) for value in (*inputs, *outputs)]))
        is_unsigned = cls.name.endswith("_unsigned") or properties.get("cast") == TypeFunctionAttr("cast_unsigned")
        values: list[SSAValue] = list(emit.block.args)
        for position in range(cls.CONVERTED):
            values[position] = bodies.converted(emit, values[position], values[-1].type, "ui" if is_unsigned else "si")
        emit.op("linalg.yield", [cls._function(properties)[1](emit, *values)])
        return Region(emit.block)

    def print(self, printer: Printer) -> None:
        if self.kind is not None:
            printer.print_string(f" kind={self.kind}")
        if self.name == "linalg.contract" or self.get_indexing_maps() != self._default_maps():
            printer.print_string(" indexing_maps = ")
            printer.print_attribute(self.get_indexing_maps())
        hidden = ("kind", "indexing_maps", "operandSegmentSizes", "linalg.memoized_indexing_maps")
        printer.print_op_attributes(self.properties | self.attributes, reserved_attr_names=hidden)
        print_operands(printer, self)
        if self.results:
            printer.print_string(" -> ")
            printer.print_list(self.result_types, printer.print_attribute)


@cache
def _identity_maps(types: tuple[Attribute, ...]) -> Maps:
    """An input may be a scalar."""
    count = rank(types[-1])
    return ArrayAttr(to_map(count, identity(count) if isinstance(x, ShapedType) else ()) for x in types)


@cache
def _maps_of(formula: str, given_strides: Attribute | None, given_dilations: Attribute | None) -> Maps:
    subscripts, _, order = formula.partition(":")
    *inputs, output = subscripts.replace("->", ",").split(",")
    loops = list(dict.fromkeys(order or output + "".join(reversed(inputs))))
    windows = [letter for letter in output if letter.isupper()]
    strides, dilations = (_steps(steps, windows) for steps in (given_strides, given_dilations))

    def subscript(letter: str, is_input: bool) -> Dim:
        own = loop(loops.index(letter))
        if is_input and letter in windows:
            return own * strides[letter] + loop(loops.index(letter.lower())) * dilations[letter]
        return own

    return ArrayAttr(
        to_map(len(loops), tuple(subscript(letter, position < len(inputs)) for letter in letters))
        for position, letters in enumerate((*inputs, output))
    )


def _steps(given: Any, windows: Sequence[str]) -> dict[str, int]:
    steps = [1] * len(windows) if given is None else given.get_values()
    is_valid = len(steps) == len(windows) and all(isinstance(step, int) and step > 0 for step in steps)
    require(is_valid, "expected {} positive strides and dilations", len(windows))
    return dict(zip(windows, steps))


_STOCK = {op.name: op for op in Linalg.operations}


def _named(name: str, arity: int, body: bodies.Body, formula: str = "", converted: int = 0) -> type[Operation]:
    """It is a subclass of xDSL's class of that name, if there is one."""
    bases = (NamedOp, _STOCK[f"linalg.{name}"]) if f"linalg.{name}" in _STOCK else (NamedOp,)
    fields = {"ARITY": arity, "BODY": staticmethod(body), "FORMULA": formula, "CONVERTED": converted}
    return type(f"{name.title().replace('_', '')}Op", bases, {"name": f"linalg.{name}", **fields})


OPS = [
    *(_named(name, 2, bodies.multiply_add, formula, converted=2) for name, formula in CONTRACTIONS.items()),
    *(
        _named(name, 4, bodies.quantized_multiply_add, CONTRACTIONS[plain].replace("->", ",,->"), converted=4)
        for name, plain in QUANTIZED.items()
    ),
    *(
        _named(f"pooling_{layout}_{kind}", 2, bodies.pooling(kind), formula, converted=1)
        for layout, (formula, kinds) in POOLINGS.items()
        for kind in kinds
    ),
    *(_named(name, *x) for name, x in bodies.ELEMENTWISE.items() if name not in ("max_unsigned", "min_unsigned")),
    *(_named(name, 1, lambda emit, x, _: x) for name in ("elementwise", "fill")),
    _named("contract", 2, bodies.multiply_add, converted=2),
    _named("copy", 1, lambda emit, x, _: x, converted=1),
    _named("fill_rng_2d", 3, bodies.random_element, ",,->mn"),
]
