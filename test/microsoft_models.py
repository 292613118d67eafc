"""Models of one operator of the `com.microsoft` domain."""

from onnx import helper


def model_for(operator, operand_lists, outputs, **attributes):
    """Gives the model and its feeds. A list has an array or None for each input. Sizes that vary are symbolic."""
    feeds = [{f"x{n}": x for n, x in enumerate(operands) if x is not None} for operands in operand_lists]
    infos = []
    for name, array in feeds[0].items():
        columns = zip(*(feed[name].shape for feed in feeds))
        shape = [sizes[0] if len(set(sizes)) == 1 else None for sizes in columns]
        infos.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape))
    inputs = ["" if x is None else f"x{n}" for n, x in enumerate(operand_lists[0])]
    results = [f"y{n}" for n in range(outputs)]
    node = helper.make_node(operator, inputs, results, "fused", domain="com.microsoft", **attributes)
    graph = helper.make_graph([node], operator, infos, list(map(helper.make_empty_tensor_value_info, results)))
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets), feeds
