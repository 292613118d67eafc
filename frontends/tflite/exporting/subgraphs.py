"""Writes branches and loops. A subgraph sees nothing around it, so what it reads from there becomes more inputs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from glow.frontends.tflite.exporting.builder import builder
from glow.frontends.tflite.exporting.values import Value, copied, tagged
from glow.frontends.tflite.model import Operator, Shape, Tensor


def own_tensors(values: Sequence[Value], inputs: Sequence[Tensor]) -> list[Tensor]:
    """The outputs of a subgraph. LiteRT wants each to be computed by an operator of its own."""
    computed = {tensor for operator in builder().operators for tensor in operator.outputs}
    outputs: list[Tensor] = []
    for value in values:
        count, tensor = len(builder().operators), value.tensor
        is_own = (tensor in computed or len(builder().operators) > count) and tensor not in (*outputs, *inputs)
        outputs.append(tensor if is_own else copied(tensor, tensor.quantization))
    return outputs


def _captured(operators: Sequence[Operator], arguments: Sequence[Tensor] = ()) -> list[Tensor]:
    own = {*arguments, *(tensor for operator in operators for tensor in operator.outputs)}
    read = (tensor for operator in operators for tensor in operator.inputs if tensor and tensor.data is None)
    return list(dict.fromkeys(tensor for tensor in read if tensor not in own))


def _plain(x: Value) -> Value:
    """What crosses into or out of a subgraph is not quantized, so that all sides agree on its type."""
    return Value.of(tagged(x.tensor, None))


def _merged(a: Shape, b: Shape) -> Shape:
    return tuple(size if size == other else None for size, other in zip(a, b))


def branch(condition: Value, *bodies: Callable[[], Sequence[Value]]) -> list[Value]:
    """The first body runs if the condition holds, and the second if not."""
    branches = []
    for body in bodies:
        with builder().nested() as operators:
            branches.append((own_tensors(list(map(_plain, body())), ()), operators))
    inputs = _captured([operator for _, operators in branches for operator in operators])
    first, second = (builder().add_subgraph(inputs, *found) for found in branches)
    outputs = [builder().tensor(a.dtype, _merged(a.shape, b.shape)) for a, b in zip(*(found for found, _ in branches))]
    options = {"then_subgraph_index": first, "else_subgraph_index": second}
    builder().operators.append(Operator("IF", [condition.reshape([1]).tensor, *inputs], outputs, options))
    return list(map(Value.of, outputs))


def loop(
    first: Sequence[Value],
    goes_on: Callable[[Sequence[Value]], Value],
    step: Callable[[Sequence[Value]], Sequence[Value]],
    shapes: Sequence[Shape] = (),
) -> list[Value]:
    """`shapes` are those that the first few values have in every iteration, where that is not how they start."""
    starts = [_plain(x).tensor for x in first]
    every = [*shapes, *(x.shape for x in starts[len(shapes) :])]
    arguments = [builder().tensor(x.dtype, shape) for x, shape in zip(starts, every)]
    with builder().nested() as testing:
        truth = own_tensors([goes_on(list(map(Value.of, arguments)))], arguments)
    with builder().nested() as stepping:
        following = own_tensors(list(map(_plain, step(list(map(Value.of, arguments))))), arguments)
    extra = _captured([*testing, *stepping], arguments)
    options = {
        "cond_subgraph_index": builder().add_subgraph([*arguments, *extra], truth, testing),
        "body_subgraph_index": builder().add_subgraph([*arguments, *extra], [*following, *extra], stepping),
    }
    outputs = [replace(tensor, name=builder().label) for tensor in (*arguments, *extra)]
    builder().operators.append(Operator("WHILE", [*starts, *extra], outputs, options))
    return list(map(Value.of, outputs[: len(first)]))
