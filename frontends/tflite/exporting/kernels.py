"""What LiteRT's kernels take, which is less than the schema can say."""

from glow.frontends.tflite.model import Operator
from glow.support.errors import UnsupportedError

COMPARISONS = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
MOVEMENTS = (
    *("RESHAPE", "TRANSPOSE", "SLICE", "STRIDED_SLICE", "SPLIT_V", "CONCATENATION", "PAD", "PADV2", "MIRROR_PAD"),
    *("GATHER", "GATHER_ND", "TILE", "BROADCAST_TO", "REVERSE_V2", "SPACE_TO_DEPTH", "DEPTH_TO_SPACE"),
    "RESIZE_NEAREST_NEIGHBOR",
)
"""They only copy elements, so their inputs and outputs are quantized alike."""
TYPES = ("FLOAT32", "INT32", "INT64", "INT16", "INT8", "UINT8", "BOOL")
"""Of the tensors that operators compute."""
WITHOUT_INT64 = ("DIV", "FLOOR_DIV", "POW", "SIGN", "BITWISE_XOR", "RIGHT_SHIFT")
MAX_RANKS = {
    **dict.fromkeys(("ADD", "SUB", "MUL", "TRANSPOSE", "SQUARED_DIFFERENCE"), 6),
    **dict.fromkeys(("DIV", "MAXIMUM", "MINIMUM", "SELECT_V2", "SLICE", "STRIDED_SLICE", "PAD", "PADV2"), 5),
    **dict.fromkeys(("BATCH_MATMUL", "MIRROR_PAD"), 5),
    **dict.fromkeys((*COMPARISONS, "POW", "FLOOR_DIV", "FLOOR_MOD", "LOGICAL_AND", "LOGICAL_OR", "PRELU"), 4),
}
MAX_RANK = 8

_INT8_VERSIONS = {"CONV_2D": 3, "DEPTHWISE_CONV_2D": 3, "FULLY_CONNECTED": 4}


def require_kernel(operator: Operator) -> None:
    rank, limit = max(len(x.shape) for x in (*operator.inputs, *operator.outputs) if x), max_rank(operator.name)
    if rank > limit:
        raise UnsupportedError(f"needs {operator.name} on {rank} axes, and LiteRT has it on at most {limit}")
    for tensor in operator.outputs:
        is_too_wide = tensor.type == "INT64" and operator.name in WITHOUT_INT64
        if is_too_wide or (tensor.type not in TYPES and operator.name != "CAST"):
            raise UnsupportedError(f"needs {operator.name} on {tensor.dtype}, which LiteRT lacks")


def max_rank(name: str) -> int:
    return MAX_RANKS.get(name, MAX_RANK)


def version_of(operator: Operator) -> int:
    """A runtime refuses an operator whose version it does not know, so this is raised where old ones would go wrong."""
    name, options, data = operator.name, operator.options, next(filter(None, operator.inputs), None)
    weights = operator.inputs[1] if len(operator.inputs) > 1 else None
    if name == "CONV_2D" and data and weights and data.shape[-1] != weights.shape[-1]:
        return 6
    if name == "DEQUANTIZE" and data:
        is_per_axis = data.quantization is not None and data.quantization.axis is not None
        return 6 if data.type == "INT4" else 5 if is_per_axis else {"UINT8": 1, "INT8": 2}.get(data.type, 3)
    if options.get("keep_num_dims"):
        return 5
    if options.get("half_pixel_centers") or (name == "RESIZE_NEAREST_NEIGHBOR" and options["align_corners"]):
        return 3
    if data and data.type == "INT8" and name in _INT8_VERSIONS:
        return _INT8_VERSIONS[name]
    if name == "BROADCAST_TO" or max(options.get("dilation_h_factor", 1), options.get("dilation_w_factor", 1)) > 1:
        return 1 if name == "CONV_2D" or name.startswith("CONV_3D") else 2
    return 3 if name == "TRANSPOSE_CONV" else 1
