builtin.module attributes {glow.target = {triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "sse2", vector_bits = 128 : i64, registers = 16 : i64, l2_bytes = 262144 : i64}, glow.version = 1 : i64, glow.interface = {inputs = [{name = "arg0", type = "float32", shape = []}], outputs = [{name = "result0", type = "float32", shape = []}]}, glow.memory = {constants = 0 : i64, state = 64 : i64, scratch = 0 : i64, contents = [{memory = "state", offset = 0 : i64, value = dense<5.000000e+00> : tensor<f32>}]}} {
  llvm.func @add(%0: !llvm.ptr, %1: !llvm.ptr, %2: !llvm.ptr, %3: !llvm.ptr, %4: f32) -> f32 {
    %5 = llvm.load %2 : !llvm.ptr -> f32
    %6 = llvm.fadd %5, %4 : f32
    llvm.store %6, %2 : f32, !llvm.ptr
    llvm.return %6 : f32
  }
  llvm.func @glow_run(%7: !llvm.ptr, %8: !llvm.ptr, %9: !llvm.ptr, %10: !llvm.ptr, %11: !llvm.ptr, %12: !llvm.ptr) -> i32 {
    %13 = llvm.load %11 : !llvm.ptr -> !llvm.ptr
    %14 = llvm.load %13 : !llvm.ptr -> f32
    %15 = llvm.call @add(%7, %8, %9, %10, %14) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, f32) -> f32
    %16 = llvm.load %12 : !llvm.ptr -> !llvm.ptr
    llvm.store %15, %16 : f32, !llvm.ptr
    %17 = llvm.mlir.constant(0 : i32) : i32
    llvm.return %17 : i32
  }
}
