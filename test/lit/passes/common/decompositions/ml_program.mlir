// RUN: glow-opt %s --decompose-ops | filecheck %s

// CHECK: memref.global {{.*}}constant @fixed
// CHECK-NEXT: memref.global {{("private" )?}}@count
ml_program.global private @fixed(dense<1> : tensor<2xi32>) : tensor<2xi32>
ml_program.global private mutable @count(dense<0> : tensor<2xi32>) : tensor<2xi32>

// A memref's global needs a tensor of static size, whose value is in the module.
// CHECK-NEXT: ml_program.global {{.*}}@scalar
// CHECK-NEXT: ml_program.global {{.*}}@growing
// CHECK-NEXT: ml_program.global {{.*}}@elsewhere
ml_program.global private mutable @scalar : i32
ml_program.global private mutable @growing : tensor<?xi32>
ml_program.global private @elsewhere("weights.bin") : tensor<2xi32>

// CHECK-LABEL: @accesses
// CHECK: memref.get_global @fixed
// CHECK: memref.get_global @count
// CHECK: memref.copy
// CHECK: ml_program.global_load @growing
// CHECK-NEXT: ml_program.global_store @growing
func.func @accesses() {
  %0 = ml_program.global_load_const @fixed : tensor<2xi32>
  ml_program.global_store @count = %0 : tensor<2xi32>
  %1 = ml_program.global_load @growing : tensor<?xi32>
  ml_program.global_store @growing = %1 : tensor<?xi32>
  return
}
