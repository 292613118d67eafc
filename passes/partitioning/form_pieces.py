import heapq
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.dialects.attributes import get, integer
from glow.dialects.pieces import BACKEND_ATTRIBUTE, PIECE_ATTRIBUTE
from glow.dialects.remarks import remark
from glow.dialects.rewriting import free_values
from glow.passes.partitioning.nodes import is_constant, nodes_of, overflow, tensor_bytes
from glow.runtime.backends import backend_named
from glow.targets.backend import CPU, Backend

Piece = list[Operation]


@dataclass(frozen=True)
class FormPieces(ModulePass):
    """Groups the ops of each backend into as few pieces as it can, and numbers those in the order in which they run.

    The backends take turns, and each takes all of its ops whose operands are ready, and those that this makes ready. So
    no piece waits for a later one. An op that gives no less than it takes then moves as close to its users as it can.
    A piece that does not fit a memory of its backend is cut where it stops fitting. An op without a `glow.backend` is
    the CPU's.

        %0 = "onnx.Relu"(%x) {glow.backend = "npu"}
        %1 = "onnx.Erf"(%0) {glow.backend = "cpu"}
        %2 = "onnx.Add"(%0, %1) {glow.backend = "npu"}
    becomes
        %0 = "onnx.Relu"(%x) {glow.backend = "npu", glow.piece = 0}
        %1 = "onnx.Erf"(%0) {glow.backend = "cpu", glow.piece = 1}
        %2 = "onnx.Add"(%0, %1) {glow.backend = "npu", glow.piece = 2}
    """

    name = "form-pieces"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        backends = {node: get(node, BACKEND_ATTRIBUTE) or CPU for node in nodes_of(op)}
        # With two backends, one of the two ways to start gives the fewest pieces that there can be.
        orders = [_take_turns(backends, first) for first in dict.fromkeys(backends.values())]
        turns = min(orders, key=lambda turns: (len(turns), sum(backends[t[0]] != CPU for t in turns)), default=[])
        _delay_growth(turns, backends)
        pieces = (piece for turn in filter(None, turns) for piece in _fitted(backend_named(backends[turn[0]]), turn))
        for number, piece in enumerate(pieces):
            for node in piece:
                node.attributes[PIECE_ATTRIBUTE] = integer(number)


def _take_turns(backends: Mapping[Operation, str], first: str) -> list[Piece]:
    nodes = list(backends)
    followers: dict[object, list[int]] = {node: [] for node in nodes}
    waits = [0] * len(nodes)
    ready: dict[str, list[int]] = {backend: [] for backend in backends.values()}
    for position, node in enumerate(nodes):
        for value in free_values([node]):
            if value.owner in followers:
                followers[value.owner].append(position)
                waits[position] += 1
        if not waits[position]:
            ready[backends[node]].append(position)
    turns: list[Piece] = []
    while any(ready.values()):
        # The model's own order is kept where it can be, since that usually keeps few tensors alive.
        queue = ready[first] if ready[first] and not turns else min(filter(None, ready.values()))
        turns.append([])
        while queue:
            turns[-1].append(node := nodes[heapq.heappop(queue)])
            for position in followers[node]:
                waits[position] -= 1
                if not waits[position]:
                    heapq.heappush(ready[backends[nodes[position]]], position)
    return turns


def _delay_growth(turns: list[Piece], backends: Mapping[Operation, str]) -> None:
    """An op such as the dequantization of weights is ready at once. It belongs with its user all the same."""
    homes = {node: number for number, turn in enumerate(turns) for node in turn}
    takers: dict[object, list[Operation]] = {node: [] for node in backends}
    for node in backends:
        for value in free_values([node]):
            takers.get(value.owner, []).append(node)
    for node in reversed(list(backends)):
        number = min((homes[taker] for taker in takers[node]), default=homes[node])
        # The first taker may be another backend's, and the turn before it will do as well.
        number = next(n for n in range(number, -1, -1) if backends[turns[n][0]] == backends[node])
        if tensor_bytes(node.results) >= tensor_bytes(x for x in free_values([node]) if not is_constant(x.owner)):
            homes[node] = number
    for turn in turns:
        turn.clear()
    for node in backends:
        turns[homes[node]].append(node)


def _fitted(backend: Backend, nodes: Piece) -> Iterator[Piece]:
    while len(nodes) > 1 and overflow(backend, nodes):
        count = _longest_fit(backend, nodes)
        remark(nodes[count], f"starts a new piece, since with it {overflow(backend, nodes[: count + 1])}")
        yield nodes[:count]
        nodes = nodes[count:]
    yield nodes


def _longest_fit(backend: Backend, nodes: Sequence[Operation]) -> int:
    """How many of the first ops fit, given that they do not all. One op alone is taken to."""
    return 1 + bisect_left(range(2, len(nodes)), True, key=lambda count: overflow(backend, nodes[:count]) is not None)
