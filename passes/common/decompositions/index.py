"""The index dialect as arith."""

from xdsl.ir import Operation

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.index import AS_ARITH
from glow.dialects.patterns import Outcome
from glow.dialects.types import INDEX, bit_width
from glow.passes.common.decompositions import decomposes

_IN_ARITH = {f"index.{name}": f"arith.{same}" for name, same in AS_ARITH.items()} | {
    "index.casts": "arith.index_cast",
    "index.castu": "arith.index_castui",
    "index.constant": "arith.constant",
    "index.bool.constant": "arith.constant",
}


@decomposes(*_IN_ARITH)
def _renamed(op: Operation) -> Outcome:
    return Emitter.at(op).value(_IN_ARITH[op.name], op.operands, op.results[0].type, **op.properties)


@decomposes("index.cmp")
def _compared(op: Operation) -> Outcome:
    return Emitter.at(op).compare(get(op, "pred").data, *op.operands)


@decomposes("index.sizeof")
def _width(op: Operation) -> Outcome:
    return Emitter.at(op).index(bit_width(INDEX))
