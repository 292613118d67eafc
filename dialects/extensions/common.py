"""Pieces that several dialects' extensions share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self, TypeVar, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    IntegerAttr,
    MemRefType,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AnyAttr,
    AttrConstraint,
    IRDLOperation,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.irdl.operations import BaseAccessor
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from glow.dialects.attributes import int_array
from glow.dialects.types import I1, like

Op = TypeVar("Op", bound=IRDLOperation)

ANY_TENSOR: AttrConstraint[Any] = base(TensorType) | base(UnrankedTensorType)
ANY_MEMREF: AttrConstraint[Any] = base(MemRefType) | base(UnrankedMemRefType)

INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)


def variant(parent: type[IRDLOperation], name: str, **fields: Any) -> type[Operation]:
    """An op that differs from `parent` only by its name and a few class variables."""
    annotations = dict.fromkeys(fields, ClassVar[Any])
    namespace = {"name": name, "__annotations__": annotations, "__module__": parent.__module__, **fields}
    return irdl_op_definition(type(name.title().replace(".", "") + "Op", (parent,), namespace))


def refines(stock: type[Operation]) -> Callable[[type[Op]], type[Op]]:
    """As `irdl_op_definition`, for an op that takes the place of xDSL's class, of which it becomes a subclass.

    xDSL's patterns then match it. They use its fields by the names that `stock` has for them.
    """

    def define(own: type[Op]) -> type[Op]:
        # An assembly format looks for the fields in the class itself.
        fields = {name: x for name, x in vars(irdl_op_definition(own)).items() if isinstance(x, BaseAccessor)}
        namespace = {"__module__": own.__module__, "__doc__": own.__doc__, **fields}
        return cast(type[Op], type(own.__name__, (own, stock), namespace))

    return define


def in_place_of(stock: type[Operation], defined: type[Operation], **fields: Any) -> type[Operation]:
    """As `refines`, for one of several ops that share a definition. It takes far less time than defining each."""
    return type(stock.__name__, (defined, stock), {"name": stock.name, "__module__": defined.__module__, **fields})


def require(holds: object, message: str, *shown: object) -> None:
    """For verifiers. What is `shown` fills the message's braces, and is printed only if the check fails."""
    if not holds:
        raise VerifyException(message.format(*shown) if shown else message)


class Comparison(IRDLOperation):
    """Compares scalars, or vectors lane by lane."""

    T: ClassVar = VarConstraint("T", AnyAttr())
    PREDICATES: ClassVar[Sequence[str]] = ()

    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def()
    predicate = prop_def(IntegerAttr)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        if not 0 <= self.predicate.value.data < len(self.PREDICATES):
            raise VerifyException(f"unknown predicate {self.predicate.value.data}")
        if self.result.type != like(self.lhs.type, I1):
            raise VerifyException(f"the result must be {like(self.lhs.type, I1)}")

    @classmethod
    def parse_operands(cls, parser: Parser, predicate: str) -> Self:
        if predicate not in cls.PREDICATES:
            parser.raise_error(f"unknown predicate '{predicate}'")
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        properties = {"predicate": IntegerAttr(cls.PREDICATES.index(predicate), i64)}
        parser.parse_punctuation(":")
        compared = parser.parse_type()
        values = parser.resolve_operands(operands, [compared] * 2, parser.pos)
        return cls.create(operands=values, result_types=[like(compared, I1)], properties=properties)

    def print_operands(self, printer: Printer) -> None:
        printer.print_list(self.operands, printer.print_operand)
        printer.print_string(" : ")
        printer.print_attribute(self.lhs.type)


def predicate_of(op: Operation) -> str:
    """The predicate of a comparison of the arith or llvm dialect."""
    predicate = op.properties["predicate"]
    assert isinstance(predicate, IntegerAttr)
    return (INTEGER_PREDICATES if op.name in ("arith.cmpi", "llvm.icmp") else FLOAT_PREDICATES)[predicate.value.data]


def parse_results(parser: Parser) -> list[Attribute]:
    """The types after an arrow, if there is one."""
    if not parser.parse_optional_punctuation("->"):
        return []
    listed = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if listed is None else list(listed)


def parse_optional_defined(parser: Parser) -> SSAValue | None:
    """An operand whose type the syntax does not give here, so that it must have been defined already."""
    operand = parser.parse_optional_unresolved_operand()
    if operand is None:
        return None
    defined = parser.ssa_values.get(operand.operand_name, ())[operand.index :]
    return defined[0] if defined else parser.raise_error("SSA value used before assignment", operand.span)


def parse_defined(parser: Parser) -> SSAValue:
    return parser.expect(lambda: parse_optional_defined(parser), "Expected an operand.")


def parse_index(parser: Parser) -> int | SSAValue:
    """An entry of a list such as `[4, %n]`."""
    value = parse_optional_defined(parser)
    return parser.parse_integer(allow_boolean=False) if value is None else value


def split_indices(entries: Sequence[int | SSAValue]) -> tuple[Attribute, list[SSAValue]]:
    """The static array and the operands in which an op stores such a list."""
    static = int_array(entry if isinstance(entry, int) else DYNAMIC_INDEX for entry in entries)
    return static, [entry for entry in entries if not isinstance(entry, int)]


def print_indices(printer: Printer, static: Sequence[int], dynamic: Iterable[SSAValue]) -> None:
    values = iter(dynamic)

    def print_entry(entry: int) -> None:
        if entry == DYNAMIC_INDEX:
            printer.print_operand(next(values))
        else:
            printer.print_string(str(entry))

    printer.print_list(static, print_entry)
