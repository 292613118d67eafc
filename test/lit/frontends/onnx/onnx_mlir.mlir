// RUN: glow-opt %s --split-input-file --verify-diagnostics | filecheck %s

// The entry point becomes the only public function.
// CHECK: func.func private @helper
// CHECK: func.func @pool(%x: tensor<1x1x4x4xf32> {onnx.name = "image"})
// CHECK-NEXT: "onnx.MaxPool"(%x) {kernel_shape = [2{{.*}}]}
// CHECK-NEXT: func.return
// CHECK-NOT: EntryPoint
module {
  func.func @helper() {
    onnx.Return
  }
  func.func @pool(%x: tensor<1x1x4x4xf32>) -> tensor<*xf32> attributes {input_names = ["image"]} {
    %0 = "onnx.MaxPoolSingleOut"(%x) <{kernel_shape = [2, 2]}> : (tensor<1x1x4x4xf32>) -> tensor<*xf32>
    "onnx.Return"(%0) : (tensor<*xf32>) -> ()
  }
  "onnx.EntryPoint"() {func = @pool} : () -> ()
}

// -----

// CHECK-LABEL: @version_suffix
// CHECK: [[AXES:%.*]] = onnx.Constant dense<1> : tensor<1xi64>
// CHECK: "onnx.Squeeze"(%x, [[AXES]]) :
func.func @version_suffix(%x: tensor<3x1xf32>) -> tensor<3xf32> {
  %0 = "onnx.SqueezeV11"(%x) {axes = [1]} : (tensor<3x1xf32>) -> tensor<3xf32>
  onnx.Return %0 : tensor<3xf32>
}

// -----

// Older versions have `axes` as an attribute. Beside the operand, it is only left over.
// CHECK-LABEL: @old_attribute
// CHECK: [[AXES:%.*]] = onnx.Constant dense<1> : tensor<1xi64>
// CHECK: "onnx.ReduceMax"(%x, [[AXES]]) :
// CHECK: "onnx.ReduceMin"(%x, %axes) :
func.func @old_attribute(%x: tensor<3x2xf32>, %axes: tensor<1xi64>) {
  %0 = "onnx.ReduceMax"(%x) {axes = [1]} : (tensor<3x2xf32>) -> tensor<*xf32>
  %1 = "onnx.ReduceMin"(%x, %axes) {axes = [1]} : (tensor<3x2xf32>, tensor<1xi64>) -> tensor<*xf32>
  onnx.Return
}

// -----

// CHECK-LABEL: @constants_and_casts
// CHECK: onnx.Constant dense<[1, 2]> : tensor<2xi64>
// CHECK: "onnx.Cast"({{.*}}) {to = 11 : si64} : (tensor<2xi64>)
func.func @constants_and_casts() -> tensor<*xf64> {
  %0 = onnx.Constant {value_ints = [1, 2]} : tensor<*xi64>
  %1 = "onnx.Cast"(%0) {to = f64} : (tensor<*xi64>) -> tensor<2xf64>
  // CHECK: "onnx.ConstantOfShape"
  %2 = onnx.ConstantOfShape(%0) {value = dense<1.0> : tensor<1xf32>} : (tensor<*xi64>) -> tensor<*xf32>
  onnx.Return %1 : tensor<2xf64>
}

// -----

// CHECK: shape = ["batch", 3
// CHECK-LABEL: @dimensions
// CHECK-NEXT: "onnx.Shape"(%x) {start = 1 : si64, end = 2 : si64}
// CHECK-NEXT: func.return
func.func @dimensions(%x: tensor<?x3xf32> {onnx.dim_params = "0:batch"}) -> tensor<1xi64> {
  %0 = "onnx.Dim"(%x) {axis = 1 : si64} : (tensor<?x3xf32>) -> tensor<1xi64>
  "onnx.DimGroup"(%x) {axis = 0 : si64, group_id = 1 : si64} : (tensor<?x3xf32>) -> ()
  onnx.Return %0 : tensor<1xi64>
}

// -----

// What Glow cannot express is kept, as a custom op.
// CHECK-LABEL: @other_domain
// CHECK-NEXT: "onnx.Custom"(%x) {{.*}}function_name = "CategoryMapper", domain_name = "ai.onnx.ml"
func.func @other_domain(%x: tensor<2x!onnx.String>) -> tensor<2xi64> {
  %0 = "onnx.CategoryMapper"(%x) {cats_int64s = [7], cats_strings = ["a"]} : (tensor<2x!onnx.String>) -> tensor<2xi64>
  onnx.Return %0 : tensor<2xi64>
}

// -----

// Glow's own form stays as it is.
// CHECK-LABEL: @own_form
// CHECK-NEXT: %y = "onnx.Softmax"(%x) : (
func.func @own_form(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %y = "onnx.Softmax"(%x) : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  func.return %y : tensor<2x3x4xf32>
}

// -----

// expected-error @below {{the module has no function @missing}}
"onnx.EntryPoint"() {func = @missing} : () -> ()

// -----

func.func @too_few_operands(%x: tensor<2xf32>) {
  // expected-error @below {{it has the wrong operands}}
  %0 = "onnx.RMSLayerNormalization"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  onnx.Return
}
