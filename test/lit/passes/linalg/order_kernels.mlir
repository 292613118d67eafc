// RUN: glow-opt %s --pass-pipeline='builtin.module(order-kernels)' | filecheck %s

!small = tensor<4xf32>
!large = tensor<4096xf32>

// CHECK-LABEL: @branches
// CHECK-NEXT: %a = func.call @grow
// CHECK-NEXT: %c = func.call @shrink
// CHECK-NEXT: %b = func.call @grow
// CHECK-NEXT: %d = func.call @shrink
func.func @branches(%x: !small, %y: !small) -> (!small, !small) {
  %a = func.call @grow(%x) : (!small) -> !large
  %b = func.call @grow(%y) : (!small) -> !large
  %c = func.call @shrink(%a) : (!large) -> !small
  %d = func.call @shrink(%b) : (!large) -> !small
  func.return %c, %d : !small, !small
}

// CHECK-LABEL: @check_between
// CHECK-NEXT: cf.assert
// CHECK-NEXT: %a = func.call @grow
// CHECK-NEXT: cf.assert
// CHECK-NEXT: %b = func.call @grow
// CHECK-NEXT: cf.assert
// CHECK-NEXT: %c = func.call @shrink
func.func @check_between(%x: !small, %y: !small, %fine: i1) -> (!small, !small) {
  cf.assert %fine, "before"
  %a = func.call @grow(%x) : (!small) -> !large
  cf.assert %fine, "first"
  %b = func.call @grow(%y) : (!small) -> !large
  cf.assert %fine, "second"
  %c = func.call @shrink(%a) : (!large) -> !small
  %d = func.call @shrink(%b) : (!large) -> !small
  func.return %c, %d : !small, !small
}

// The peak is the same in any order.
// CHECK-LABEL: @no_gain
// CHECK-NEXT: %b = func.call
func.func @no_gain(%x: !small, %y: !small) -> (!large, !large) {
  %b = func.call @grow(%y) : (!small) -> !large
  %a = func.call @grow(%x) : (!small) -> !large
  %view = tensor.cast %b : !large to !large
  func.return %a, %view : !large, !large
}

func.func private @grow(%x: !small) -> !large attributes {glow.kernel} {
  %0 = tensor.empty() : !large
  func.return %0 : !large
}
func.func private @shrink(%x: !large) -> !small attributes {glow.kernel} {
  %0 = tensor.empty() : !small
  func.return %0 : !small
}
