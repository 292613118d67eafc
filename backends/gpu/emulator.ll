; The emulated GPU: a scheduler of threads, and the instructions at which they meet.
;
; Blocks run one after another, and so do the warps of a block, each as far as its next barrier. A thread therefore gets
; as far ahead of the others as CUDA allows, and a kernel that lacks a barrier gives wrong results. The threads of a warp
; also meet at each shuffle and mma: they post their operands, and read each other's once all have done so.

@emulator.thread = internal global i32 0
@emulator.block = internal global [3 x i32] zeroinitializer
; Why the thread that just ran stopped: 1 at its end, 2 for its warp, 4 at a barrier.
@emulator.reason = internal global i32 0
; By thread: its coroutine's storage, and the function that resumes it.
@emulator.frames = internal global [1024 x ptr] zeroinitializer, align 8
@emulator.continuations = internal global [1024 x ptr] zeroinitializer, align 8
; By lane, 16 floats. A lane may post again before the others have read, so they read a copy.
@emulator.posted = internal global [32 x [16 x float]] zeroinitializer, align 64
@emulator.published = internal global [32 x [16 x float]] zeroinitializer, align 64

declare ptr @emulator.resume(ptr, i1 zeroext)
declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)
declare i1 @llvm.coro.suspend.retcon.i1(...)

; A coroutine's frame may hold the widest vectors.
define internal ptr @emulator.frame(i64 %size) {
  %raised = add i64 %size, 63
  %rounded = and i64 %raised, -64
  %frame = call ptr @aligned_alloc(i64 64, i64 %rounded)
  ret ptr %frame
}

; Gives 1 if the threads of a block did not all stop at the same kind of place.
define internal i32 @emulator.launch(ptr %start, ptr addrspace(3) %shared, i32 %bytes, ptr %arguments, i32 %x, i32 %y,
                                     i32 %z, i32 %threads) noinline {
entry:
  %plane = mul i32 %x, %y
  %count = mul i32 %plane, %z
  br label %block
block:
  %number = phi i32 [ 0, %entry ], [ %following, %ended ]
  %own.x = urem i32 %number, %x
  %line = udiv i32 %number, %x
  %own.y = urem i32 %line, %y
  %own.z = udiv i32 %line, %y
  store i32 %own.x, ptr @emulator.block
  store i32 %own.y, ptr getelementptr (i32, ptr @emulator.block, i32 1)
  store i32 %own.z, ptr getelementptr (i32, ptr @emulator.block, i32 2)
  ; NaNs, so that a read of what no thread has written yet shows.
  call void @llvm.memset.p3.i32(ptr addrspace(3) %shared, i8 -1, i32 %bytes, i1 false)
  br label %warp
warp:
  %first = phi i32 [ 0, %block ], [ %next, %warp ], [ 0, %met ]
  %fresh = phi ptr [ %start, %block ], [ %fresh, %warp ], [ null, %met ]
  %earlier = phi i32 [ 0, %block ], [ %reasons, %warp ], [ 0, %met ]
  %next = add i32 %first, 32
  %last = call i32 @llvm.umin.i32(i32 %next, i32 %threads)
  %own = call i32 @emulator.run_warp(ptr %fresh, ptr %arguments, i32 %first, i32 %last)
  %reasons = or i32 %earlier, %own
  %more = icmp ult i32 %next, %threads
  br i1 %more, label %warp, label %stopped
stopped:
  switch i32 %reasons, label %diverged [ i32 1, label %ended
                                         i32 4, label %met ]
met:
  br label %warp
ended:
  %following = add i32 %number, 1
  %remain = icmp ult i32 %following, %count
  br i1 %remain, label %block, label %done
done:
  ret i32 0
diverged:
  ret i32 1
}

; Runs the threads from %first to %last until they do not all wait for their warp, and gives the union of their reasons.
; It starts them with %start, unless that is null.
define internal i32 @emulator.run_warp(ptr %start, ptr %arguments, i32 %first, i32 %last) {
entry:
  br label %lane
lane:
  %thread = phi i32 [ %first, %entry ], [ %next, %ran ], [ %first, %publish ]
  %fresh = phi ptr [ %start, %entry ], [ %fresh, %ran ], [ null, %publish ]
  %earlier = phi i32 [ 0, %entry ], [ %reasons, %ran ], [ 0, %publish ]
  %frame = getelementptr ptr, ptr @emulator.frames, i32 %thread
  %slot = getelementptr ptr, ptr @emulator.continuations, i32 %thread
  store i32 %thread, ptr @emulator.thread
  store i32 1, ptr @emulator.reason
  %has_begun = icmp eq ptr %fresh, null
  br i1 %has_begun, label %resume, label %begin
begin:
  %begun = call ptr %fresh(ptr %frame, ptr %arguments)
  br label %ran
resume:
  %continuation = load ptr, ptr %slot
  %resumed = call ptr %continuation(ptr %frame, i1 zeroext false)
  br label %ran
ran:
  %rest = phi ptr [ %begun, %begin ], [ %resumed, %resume ]
  store ptr %rest, ptr %slot
  %reason = load i32, ptr @emulator.reason
  %reasons = or i32 %earlier, %reason
  %next = add i32 %thread, 1
  %more = icmp ult i32 %next, %last
  br i1 %more, label %lane, label %stopped
stopped:
  %exchange = icmp eq i32 %reasons, 2
  br i1 %exchange, label %publish, label %done
publish:
  call void @llvm.memcpy.p0.p0.i32(ptr @emulator.published, ptr @emulator.posted, i32 2048, i1 false)
  br label %lane
done:
  ret i32 %reasons
}

define internal void @emulator.wait(i32 %reason) alwaysinline {
  store i32 %reason, ptr @emulator.reason
  %unused = call i1 (...) @llvm.coro.suspend.retcon.i1()
  ret void
}

define internal void @emulator.barrier.cta.sync.aligned.all(i32 %barrier) alwaysinline {
  call void @emulator.wait(i32 4)
  ret void
}

define internal i32 @emulator.read.ptx.sreg.tid.x() alwaysinline {
  %value = load i32, ptr @emulator.thread
  ret i32 %value
}

; A block has one dimension.
define internal i32 @emulator.read.ptx.sreg.tid.y() alwaysinline {
  ret i32 0
}

define internal i32 @emulator.read.ptx.sreg.tid.z() alwaysinline {
  ret i32 0
}

define internal i32 @emulator.read.ptx.sreg.ctaid.x() alwaysinline {
  %value = load i32, ptr @emulator.block
  ret i32 %value
}

define internal i32 @emulator.read.ptx.sreg.ctaid.y() alwaysinline {
  %value = load i32, ptr getelementptr (i32, ptr @emulator.block, i32 1)
  ret i32 %value
}

define internal i32 @emulator.read.ptx.sreg.ctaid.z() alwaysinline {
  %value = load i32, ptr getelementptr (i32, ptr @emulator.block, i32 2)
  ret i32 %value
}

define internal i32 @emulator.lane() alwaysinline {
  %thread = load i32, ptr @emulator.thread
  %lane = and i32 %thread, 31
  ret i32 %lane
}

; Waits until the whole warp has posted.
define internal void @emulator.post(<16 x float> %operands) alwaysinline {
  %lane = call i32 @emulator.lane()
  %own = getelementptr [16 x float], ptr @emulator.posted, i32 %lane
  store <16 x float> %operands, ptr %own
  call void @emulator.wait(i32 2)
  ret void
}

define internal float @emulator.shfl.sync.bfly.f32(i32 %members, float %value, i32 %bits, i32 %clamp) alwaysinline {
  %operands = insertelement <16 x float> zeroinitializer, float %value, i32 0
  call void @emulator.post(<16 x float> %operands)
  %lane = call i32 @emulator.lane()
  %flipped = xor i32 %lane, %bits
  %other = and i32 %flipped, 31
  %theirs = getelementptr [16 x float], ptr @emulator.published, i32 %other
  %result = load float, ptr %theirs
  ret float %result
}

define internal i32 @emulator.shfl.sync.bfly.i32(i32 %members, i32 %value, i32 %bits, i32 %clamp) alwaysinline {
  %float = bitcast i32 %value to float
  %shuffled = call float @emulator.shfl.sync.bfly.f32(i32 %members, float %float, i32 %bits, i32 %clamp)
  %result = bitcast float %shuffled to i32
  ret i32 %result
}

; cvt.rna.tf32.f32 keeps 10 bits of the mantissa, and rounds ties away from zero.
define internal i32 @emulator.f2tf32.rna(float %value) alwaysinline {
  %bits = bitcast float %value to i32
  %raised = add i32 %bits, 4096
  %rounded = and i32 %raised, -8192
  %is_nan = fcmp uno float %value, %value
  %result = select i1 %is_nan, i32 2147475456, i32 %rounded
  ret i32 %result
}

; In mma, lane 4g + t holds a quarter t of the rows g and g + 8 of A, and of the column g of B. It gets the columns 2t and
; 2t + 1 of those rows of the result. It posts its three quarters as four floats each, in that order.
define internal <4 x float> @emulator.multiply(<4 x float> %sums) noinline {
entry:
  %lane = call i32 @emulator.lane()
  %rows = and i32 %lane, 28
  %member = and i32 %lane, 3
  %columns = mul i32 %member, 8
  br label %quarter
quarter:
  %t = phi i32 [ 0, %entry ], [ %next, %quarter ]
  %before = phi <4 x float> [ %sums, %entry ], [ %after, %quarter ]
  %row_lane = add i32 %rows, %t
  %left_lane = add i32 %columns, %t
  %right_lane = add i32 %left_lane, 4
  %a.at = getelementptr [16 x float], ptr @emulator.published, i32 %row_lane
  %left.at = getelementptr [16 x float], ptr @emulator.published, i32 %left_lane, i32 8
  %right.at = getelementptr [16 x float], ptr @emulator.published, i32 %right_lane, i32 8
  %a = load <8 x float>, ptr %a.at
  %left = load <4 x float>, ptr %left.at
  %right = load <4 x float>, ptr %right.at
  ; Four steps of the sum for each of the four results, step by step.
  %as = shufflevector <8 x float> %a, <8 x float> poison, <16 x i32> <i32 0, i32 0, i32 4, i32 4, i32 1, i32 1, i32 5,
        i32 5, i32 2, i32 2, i32 6, i32 6, i32 3, i32 3, i32 7, i32 7>
  %bs = shufflevector <4 x float> %left, <4 x float> %right, <16 x i32> <i32 0, i32 4, i32 0, i32 4, i32 1, i32 5, i32 1,
        i32 5, i32 2, i32 6, i32 2, i32 6, i32 3, i32 7, i32 3, i32 7>
  %products = fmul <16 x float> %as, %bs
  %p0 = call <4 x float> @llvm.vector.extract.v4f32.v16f32(<16 x float> %products, i64 0)
  %p1 = call <4 x float> @llvm.vector.extract.v4f32.v16f32(<16 x float> %products, i64 4)
  %p2 = call <4 x float> @llvm.vector.extract.v4f32.v16f32(<16 x float> %products, i64 8)
  %p3 = call <4 x float> @llvm.vector.extract.v4f32.v16f32(<16 x float> %products, i64 12)
  %low = fadd <4 x float> %p0, %p1
  %high = fadd <4 x float> %p2, %p3
  %part = fadd <4 x float> %low, %high
  %after = fadd <4 x float> %before, %part
  %next = add i32 %t, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %quarter, label %done
done:
  ret <4 x float> %after
}

; The registers a0 and a2 are of the row g, a1 and a3 of the row g + 8, and b0 and b1 of the column.
define internal { float, float, float, float } @emulator.mma(<2 x float> %a0, <2 x float> %a1, <2 x float> %a2,
    <2 x float> %a3, <2 x float> %b0, <2 x float> %b1, float %c0, float %c1, float %c2, float %c3) alwaysinline {
  %q0 = call <16 x float> @llvm.vector.insert.v16f32.v2f32(<16 x float> zeroinitializer, <2 x float> %a0, i64 0)
  %q1 = call <16 x float> @llvm.vector.insert.v16f32.v2f32(<16 x float> %q0, <2 x float> %a2, i64 2)
  %q2 = call <16 x float> @llvm.vector.insert.v16f32.v2f32(<16 x float> %q1, <2 x float> %a1, i64 4)
  %q3 = call <16 x float> @llvm.vector.insert.v16f32.v2f32(<16 x float> %q2, <2 x float> %a3, i64 6)
  %q4 = call <16 x float> @llvm.vector.insert.v16f32.v2f32(<16 x float> %q3, <2 x float> %b0, i64 8)
  %q5 = call <16 x float> @llvm.vector.insert.v16f32.v2f32(<16 x float> %q4, <2 x float> %b1, i64 10)
  call void @emulator.post(<16 x float> %q5)
  %s0 = insertelement <4 x float> poison, float %c0, i32 0
  %s1 = insertelement <4 x float> %s0, float %c1, i32 1
  %s2 = insertelement <4 x float> %s1, float %c2, i32 2
  %s3 = insertelement <4 x float> %s2, float %c3, i32 3
  %sums = call <4 x float> @emulator.multiply(<4 x float> %s3)
  %d0 = extractelement <4 x float> %sums, i32 0
  %d1 = extractelement <4 x float> %sums, i32 1
  %d2 = extractelement <4 x float> %sums, i32 2
  %d3 = extractelement <4 x float> %sums, i32 3
  %r0 = insertvalue { float, float, float, float } poison, float %d0, 0
  %r1 = insertvalue { float, float, float, float } %r0, float %d1, 1
  %r2 = insertvalue { float, float, float, float } %r1, float %d2, 2
  %r3 = insertvalue { float, float, float, float } %r2, float %d3, 3
  ret { float, float, float, float } %r3
}

define internal { float, float, float, float } @emulator.mma.m16n8k16.row.col.f32.f32(<2 x half> %a0, <2 x half> %a1,
    <2 x half> %a2, <2 x half> %a3, <2 x half> %b0, <2 x half> %b1, float %c0, float %c1, float %c2, float %c3) alwaysinline {
  %w0 = fpext <2 x half> %a0 to <2 x float>
  %w1 = fpext <2 x half> %a1 to <2 x float>
  %w2 = fpext <2 x half> %a2 to <2 x float>
  %w3 = fpext <2 x half> %a3 to <2 x float>
  %w4 = fpext <2 x half> %b0 to <2 x float>
  %w5 = fpext <2 x half> %b1 to <2 x float>
  %result = call { float, float, float, float } @emulator.mma(<2 x float> %w0, <2 x float> %w1, <2 x float> %w2,
      <2 x float> %w3, <2 x float> %w4, <2 x float> %w5, float %c0, float %c1, float %c2, float %c3)
  ret { float, float, float, float } %result
}

; A register holds one tf32, where it holds two f16.
define internal <2 x float> @emulator.widen_tf32(i32 %bits) alwaysinline {
  %value = bitcast i32 %bits to float
  %pair = insertelement <2 x float> zeroinitializer, float %value, i32 0
  ret <2 x float> %pair
}

define internal { float, float, float, float } @emulator.mma.m16n8k8.row.col.tf32(i32 %a0, i32 %a1, i32 %a2, i32 %a3,
    i32 %b0, i32 %b1, float %c0, float %c1, float %c2, float %c3) alwaysinline {
  %w0 = call <2 x float> @emulator.widen_tf32(i32 %a0)
  %w1 = call <2 x float> @emulator.widen_tf32(i32 %a1)
  %w2 = call <2 x float> @emulator.widen_tf32(i32 %a2)
  %w3 = call <2 x float> @emulator.widen_tf32(i32 %a3)
  %w4 = call <2 x float> @emulator.widen_tf32(i32 %b0)
  %w5 = call <2 x float> @emulator.widen_tf32(i32 %b1)
  %result = call { float, float, float, float } @emulator.mma(<2 x float> %w0, <2 x float> %w1, <2 x float> %w2,
      <2 x float> %w3, <2 x float> %w4, <2 x float> %w5, float %c0, float %c1, float %c2, float %c3)
  ret { float, float, float, float } %result
}
