// RUN: glow-opt %s --verify-diagnostics --decompose-ops

func.func @other_shape(%x: tensor<4xf32>, %i: index, %f: f32, %rest: vector<4x2xf32>, %lanes: vector<4xi1>)
    -> vector<4x2xf32> {
  // expected-error @below {{has a pass-through value whose shape is not that of the mask}}
  %0 = vector.mask %lanes, %rest {
    vector.transfer_read %x[%i], %f {in_bounds = [false, true], permutation_map = affine_map<(i) -> (i, 0)>}
      : tensor<4xf32>, vector<4x2xf32>
  } : vector<4xi1> -> vector<4x2xf32>
  return %0 : vector<4x2xf32>
}
