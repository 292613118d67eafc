"""Rewrites the operators of a subgraph, one pattern at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from glow.frontends.tflite.model import Operator, Subgraph, Tensor

WITH_EFFECTS = ("CALL_ONCE", "ASSIGN_VARIABLE")


class Rewriter:
    """Visits the operators in order. A rule gives the operators that take the place of one, or None."""

    def __init__(self, subgraph: Subgraph) -> None:
        self.subgraph = subgraph
        self.producers: dict[Tensor, Operator] = {}
        self.uses = Counter([*(x for operator in subgraph.operators for x in operator.inputs), *subgraph.outputs])

    def made_by(self, tensor: Tensor | None, *names: str) -> Operator | None:
        producer = self.producers.get(tensor) if tensor else None
        return producer if producer and producer.name in names else None

    def only_made_for(self, operator: Operator, *names: str, position: int = 0) -> Operator | None:
        """The producer of an input that nothing else reads."""
        tensor = operator.inputs[position]
        producer = self.made_by(tensor, *names)
        return producer if producer and self.uses[tensor] == 1 and len(producer.outputs) == 1 else None

    def run(self, rule: "Rule") -> Subgraph:
        operators: list[Operator] = []
        waiting = list(reversed(self.subgraph.operators))
        while waiting:
            operator = waiting.pop()
            if (new := rule(self, operator)) is None:
                operators.append(operator)
                self.producers.update(dict.fromkeys(operator.outputs, operator))
                continue
            # What an operator read is now read by those that replace it, and the old producer is left dead.
            for tensor in {x for each in new for x in each.outputs} - set(operator.outputs):
                self.uses[tensor] = sum(list(each.inputs).count(tensor) for each in new)
            waiting += reversed(new)
        return without_dead_operators(replace(self.subgraph, operators=operators))


Rule = Callable[[Rewriter, Operator], Sequence[Operator] | None]


def without_dead_operators(subgraph: Subgraph) -> Subgraph:
    needed: set[Tensor | None] = set(subgraph.outputs)
    kept = []
    for operator in reversed(subgraph.operators):
        if operator.name in WITH_EFFECTS or not needed.isdisjoint(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    return replace(subgraph, operators=kept[::-1])


def substituted(subgraph: Subgraph, others: dict[Tensor, Tensor]) -> Subgraph:
    """Operators read the others instead."""
    operators = [replace(x, inputs=[t and others.get(t, t) for t in x.inputs]) for x in subgraph.operators]
    return without_dead_operators(replace(subgraph, operators=operators))
