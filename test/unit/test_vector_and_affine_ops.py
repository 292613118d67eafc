"""The ops of the vector and affine dialects: what is refused, and that xDSL's patterns can see them."""

import pytest
from xdsl.dialects import affine, vector

from glow.dialects.context import new_context, op_class
from glow.sources import read_ir
from glow.support.errors import IRError

HEAD = """func.func @f(%i: index, %f: f32, %n: i32, %v: vector<4xf32>, %w: vector<2x4xf32>, %k: vector<4xi1>,
    %m: memref<8xf32>, %s: memref<8xf32, strided<[2]>>, %t: tensor<8xf32>, %o: vector<4xi32>) {"""
MAPS = "affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>"
DOT = f'{{indexing_maps = [{MAPS}], iterator_types = ["reduction"]}}'
INVALID = {
    "affine.load %m[%i, %i] : memref<8xf32>": "a subscript for each dimension",
    "affine.vector_load %m[%i] : memref<8xf32>, vector<4xi32>": "does not match",
    "affine.for %j = 0 to 8 step 0 {}": "step must be positive",
    "affine.for %j = 0 to 8 iter_args(%a = %f) -> f32 { affine.yield %n : i32 }": "types of the results",
    "affine.if affine_set<(i) : (i >= 0)>(%i) -> f32 { affine.yield %f : f32 }": "one block",
    "affine.if affine_set<(i)[n] : (i >= n)>(%i) {}": "1 dimensions and 1 symbols",
    "affine.parallel (%a, %b) = (0) to (8, 8) {}": "lower bounds for each counter",
    'affine.parallel (%a) = (0) to (8) reduce ("addi") -> f32 { affine.yield %f : f32 }': "cannot reduce f32",
    "affine.max affine_map<(i) -> ()>(%i)": "must have a result",
    "affine.delinearize_index %i into (4, 4) : index": "a size for each index",
    "affine.linearize_index [%i, %i] by (4, 0) : index": "must be positive",
    "vector.broadcast %v : vector<4xf32> to vector<4x8xf32>": "cannot broadcast",
    "vector.bitcast %w : vector<2x4xf32> to vector<4x2xi32>": "as many bits",
    "vector.extract %v[4] : f32 from vector<4xf32>": "lies outside",
    "vector.insert %v, %w[2] : vector<4xf32> into vector<2x4xf32>": "lies outside",
    "vector.extract %w[0] : vector<2xf32> from vector<2x4xf32>": "expected vector<4xf32>",
    "vector.from_elements %f : vector<2xf32>": "an operand for each element",
    "vector.interleave %v, %v : vector<4xf32> -> vector<4xf32>": "expected vector<8xf32>",
    "vector.deinterleave %v : vector<4xf32> -> vector<3xf32>": "expected vector<6xf32>",
    "vector.constant_mask [5] : vector<4xi1>": "outside the mask",
    "vector.reduction <xor>, %v : vector<4xf32> into f32": "cannot combine f32 by xor",
    "vector.reduction <add>, %w : vector<2x4xf32> into f32": "at most one axis",
    "vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 1} : vector<2x4xf32>, vector<4xf32>": "<2xf32>",
    f"vector.contract {DOT} %v, %o, %f : vector<4xf32>, vector<4xi32> into f32": "i32",
    "vector.load %s[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>": "stride of 1",
    "vector.maskedstore %m[%i], %k, %w : memref<8xf32>, vector<4xi1>, vector<2x4xf32>": "expected vector<4xf32>",
    "vector.scatter %t[%i][%o], %k, %v : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>": "the result",
    "vector.transfer_read %m[%i], %f : memref<8xf32>, vector<2x4xf32>": "permutation_map",
    "vector.transfer_write %v, %m[%i] {in_bounds = []} : vector<4xf32>, memref<8xf32>": "in_bounds",
    "vector.type_cast %m : memref<8xf32> to memref<vector<16xf32>>": "same scalars",
    "vector.mask %k { arith.negf %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>": "cannot be masked",
    "vector.mask %k { vector.multi_reduction <add>, %w, %f [0, 1] : vector<2x4xf32> to f32 } "
    ": vector<4xi1> -> f32": "expected vector<2x4xi1>",
    "vector.print %t : tensor<8xf32>": "cannot print",
}


@pytest.mark.parametrize(("op", "reason"), INVALID.items())
def test_invalid_op_is_refused_at_its_line(op, reason):
    with pytest.raises(IRError, match=f"^in:3:.*{reason}"):
        read_ir(new_context(), f"{HEAD}\n{op} return\n}}", "in")


@pytest.mark.parametrize("stock", [*affine.Affine.operations, *vector.Vector.operations], ids=lambda op: op.name)
def test_op_has_the_class_and_the_fields_of_xdsl(stock):
    own, theirs = op_class(stock.name).get_irdl_definition(), stock.get_irdl_definition()
    assert issubclass(op_class(stock.name), stock)
    for part in ("operands", "results", "regions"):
        assert [name for name, _ in getattr(own, part)] == [name for name, _ in getattr(theirs, part)]
    assert own.accessor_names.keys() >= theirs.accessor_names.keys()
