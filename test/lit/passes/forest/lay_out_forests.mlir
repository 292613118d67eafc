// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(lay-out-forests{group=2})' | filecheck %s
// RUN: not glow-opt %s --split-input-file --pass-pipeline='builtin.module(lay-out-forests{group=0})' 2>&1 | filecheck %s --check-prefix=ERROR

// ERROR: lay-out-forests needs a positive group, not 0

// The root is listed after its child, and comes first. A node has a threshold, a feature and two children, and the
// leaves, at 8, 12 and 16, lead to themselves. The neutral leaf is last.
// CHECK-LABEL: @levels
// CHECK: arith.constant 0.0{{.*}} : f32
// CHECK: linalg.fill
// CHECK: dense<{{.*}}[0, 2, 2, 0]]]> : tensor<1x1x4xi32>
// CHECK: dense<[1073741824, 0, 8, 4, 1065353216, 1, 12, 16, 0, 0, 8, 8, 0, 0, 12, 12, 0, 0, 16, 16, 0, 0, 20, 20]>
// CHECK: dense<{{.*}}[3.0{{.*}}], [0.0{{.*}}]]> : tensor<4x1xf32>
// CHECK: forest.walk "sum" %x{{.*}}tensor<?x1x4xi32>, tensor<?xi32>, tensor<?x1xf32>
func.func @levels(%x: tensor<?x2xf32>) -> tensor<?x1xf32> {
  %0 = "forest.predict"(%x) <{aggregate = "sum", roots = dense<1> : tensor<1xi32>, targets = dense<0> : tensor<1xi32>,
    features = dense<[1, 0]> : tensor<2xi32>, thresholds = dense<[1.0, 2.0]> : tensor<2xf32>,
    children = dense<[[-2, -3], [-1, 0]]> : tensor<2x2xi32>, weights = dense<[[1.0], [2.0], [3.0]]> : tensor<3x1xf32>
  }> : (tensor<?x2xf32>) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}

// -----

// The first and the last tree have one target, and so form a group. The neutral leaf, at 16, joins the second tree.
// CHECK-LABEL: @groups
// CHECK: arith.constant 0x7{{[fF]}}800000 : f32
// CHECK: dense<{{.*}}[0, 1, 1, 0], [12, 0, 1, 0]], {{.}}[4, 1, 1, 1], [16, 0, 1, 1]]]> : tensor<2x2x4xi32>
// CHECK: forest.walk "min"
func.func @groups(%x: tensor<?x1xf32>) -> tensor<?x2xf32> {
  %0 = "forest.predict"(%x) <{aggregate = "min", roots = dense<[0, 1, -2]> : tensor<3xi32>,
    targets = dense<[0, 1, 0]> : tensor<3xi32>, features = dense<0> : tensor<2xi32>, thresholds = dense<1.0> : tensor<2xf32>,
    children = dense<[[-1, -2], [-2, -1]]> : tensor<2x2xi32>, weights = dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  }> : (tensor<?x1xf32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// -----

// Two trees share a branch, so each one's span reaches to the last branch.
// CHECK-LABEL: @shared
// CHECK: dense<{{.*}}[0, 3, 2, 0], [4, 2, 2, 0]]]> : tensor<1x2x4xi32>
func.func @shared(%x: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %0 = "forest.predict"(%x) <{aggregate = "sum", roots = dense<[0, 1]> : tensor<2xi32>, targets = dense<0> : tensor<2xi32>,
    features = dense<0> : tensor<3xi32>, thresholds = dense<1.0> : tensor<3xf32>,
    children = dense<[[2, -1], [-2, 2], [-1, -2]]> : tensor<3x2xi32>, weights = dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  }> : (tensor<?x1xf32>) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}

// -----

// The second tree's root is a branch of the first, so each one's span reaches to the last branch.
// CHECK-LABEL: @root_inside_a_tree
// CHECK: dense<{{.*}}[0, 2, 2, 0], [4, 1, 2, 0]]]> : tensor<1x2x4xi32>
func.func @root_inside_a_tree(%x: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %0 = "forest.predict"(%x) <{aggregate = "sum", roots = dense<[0, 1]> : tensor<2xi32>, targets = dense<0> : tensor<2xi32>,
    features = dense<0> : tensor<2xi32>, thresholds = dense<1.0> : tensor<2xf32>,
    children = dense<[[1, -1], [-1, -2]]> : tensor<2x2xi32>, weights = dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  }> : (tensor<?x1xf32>) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}
