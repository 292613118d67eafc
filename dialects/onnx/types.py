"""The types of the `onnx` dialect that are not tensors."""

from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.exceptions import VerifyException

from glow.dialects.types import is_tensor


@irdl_attr_definition
class SequenceType(ParametrizedAttribute, TypeAttribute):
    """A list of tensors. `item` has the sizes that they all share, and is unranked if their ranks may differ."""

    name = "onnx.Seq"

    item: Attribute

    def verify(self) -> None:
        if not is_tensor(self.item):
            raise VerifyException(f"a sequence holds tensors, not {self.item}")


@irdl_attr_definition
class OptionalType(ParametrizedAttribute, TypeAttribute):
    """A tensor or a sequence, or nothing."""

    name = "onnx.Opt"

    item: Attribute

    def verify(self) -> None:
        if not is_tensor(self.item) and not isinstance(self.item, SequenceType):
            raise VerifyException(f"an optional holds a tensor or a sequence, not {self.item}")


ONNX_TYPES: list[type[Attribute]] = [SequenceType, OptionalType]


def is_container(type: Attribute) -> bool:
    return isinstance(type, SequenceType | OptionalType)


def innermost(type: Attribute) -> Attribute:
    """The type of the tensors in a container. Any other type is its own."""
    return innermost(type.item) if isinstance(type, SequenceType | OptionalType) else type
