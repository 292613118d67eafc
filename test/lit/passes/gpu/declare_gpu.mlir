// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu{arch=webgpu})' | filecheck %s --check-prefix=WEB
// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu{tf32=true},declare-gpu)' | filecheck %s --check-prefix=CUDA
// RUN: not glow-opt %s --pass-pipeline='builtin.module(declare-gpu,declare-gpu{arch=sm_90})' 2>&1 | filecheck %s --check-prefix=CONFLICT
// RUN: not glow-opt %s --pass-pipeline='builtin.module(declare-gpu{arch=sm80})' 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: not glow-opt %s --pass-pipeline='builtin.module(declare-gpu,declare-gpu{tf32=true})' 2>&1 | filecheck %s --check-prefix=TF32

// WEB: glow.gpu = {arch = "webgpu", {{.*}}max_bindings = 8{{.*}}shuffles = false
// A second declaration leaves the first as it is.
// CUDA: glow.gpu = {arch = "sm_80", {{.*}}tensor_cores = true, tf32 = true, async_copies = true
// CONFLICT: arch=sm_90 conflicts with the module, which is compiled for sm_80
// UNKNOWN: unknown GPU architecture 'sm80'{{.*}}did you mean 'sm_80'?
// TF32: tf32=true conflicts with the module, which is compiled without it
func.func @f() {
  func.return
}
