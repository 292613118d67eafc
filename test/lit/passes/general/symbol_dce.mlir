// RUN: glow-opt %s --allow-unregistered-dialect --symbol-dce | filecheck %s

// Two functions that only call each other go too, with the global that they use.
// CHECK-NOT: @unused
// CHECK: memref.global "private" @table
// CHECK-NOT: @unused
// CHECK: func.func private @helper
// CHECK-NOT: @unused
// CHECK: func.func @main
// CHECK-NOT: @unused
memref.global "private" @unused_table : memref<i32> = dense<1>
memref.global "private" @table : memref<i32> = dense<1>
func.func private @unused_one() {
  %0 = memref.get_global @unused_table : memref<i32>
  func.call @unused_other() : () -> ()
  return
}
func.func private @unused_other() {
  func.call @unused_one() : () -> ()
  return
}
func.func private @helper() {
  %0 = memref.get_global @table : memref<i32>
  return
}
func.func @main() {
  func.call @helper() : () -> ()
  return
}

// Nothing names it, but its result is used.
// CHECK: "my.symbol"
%0 = "my.symbol"() {sym_name = "with_a_result", sym_visibility = "private"} : () -> i32
"my.show"(%0) : (i32) -> ()
