; The emulated GPU: a scheduler of threads, and the instructions at which they meet.
;
; Blocks run one after another, and so do the warps of a block, each as far as its next barrier. A thread therefore gets
; as far ahead of the others as CUDA allows, and a kernel that lacks a barrier gives wrong results. The threads of a warp
; also meet at each shuffle, mma and ldmatrix: they post their operands, and read each other's once all have done so.

@emulator.thread = internal global i32 0
@emulator.block = internal global [3 x i32] zeroinitializer
; Why the thread that just ran stopped: 1 at its end, 2 for its warp, 4 at a barrier.
@emulator.reason = internal global i32 0
; Not 0 once an address has been less aligned than its instruction needs.
@emulator.misaligned = internal global i32 0
; By thread: its coroutine's storage, and the function that resumes it.
@emulator.frames = internal global [1024 x ptr] zeroinitializer, align 8
@emulator.continuations = internal global [1024 x ptr] zeroinitializer, align 8
; By lane, 16 floats. A lane may post again before the others have read, so they read a copy.
@emulator.posted = internal global [32 x [16 x float]] zeroinitializer, align 64
@emulator.published = internal global [32 x [16 x float]] zeroinitializer, align 64

declare ptr @emulator.resume(ptr, i1 zeroext)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i1 @llvm.coro.suspend.retcon.i1(...)

; A coroutine's frame may hold the widest vectors, and Windows has no aligned_alloc. The word before it has its block.
define internal ptr @emulator.frame(i64 %size) {
  %raised = add i64 %size, 64
  %block = call ptr @malloc(i64 %raised)
  %past = getelementptr i8, ptr %block, i64 64
  %frame = call ptr @llvm.ptrmask.p0.i64(ptr %past, i64 -64)
  %note = getelementptr ptr, ptr %frame, i64 -1
  store ptr %block, ptr %note
  ret ptr %frame
}

define internal void @emulator.release(ptr %frame) {
  %note = getelementptr ptr, ptr %frame, i64 -1
  %block = load ptr, ptr %note
  call void @free(ptr %block)
  ret void
}

define internal void @emulator.require_aligned(i32 %address, i32 %size) alwaysinline {
  %mask = sub i32 %size, 1
  %rest = and i32 %address, %mask
  %earlier = load i32, ptr @emulator.misaligned
  %all = or i32 %earlier, %rest
  store i32 %all, ptr @emulator.misaligned
  ret void
}

; Gives 1 if the threads of a block did not all stop at the same kind of place, and 2 if an address was not aligned.
define internal i32 @emulator.launch(ptr %start, i32 %bytes, ptr %arguments, i32 %x, i32 %y, i32 %z,
                                     i32 %threads) noinline {
entry:
  store i32 0, ptr @emulator.misaligned
  %counter_bytes = mul i32 %threads, 16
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
  call void @llvm.memset.p3.i32(ptr addrspace(3) @_shared, i8 -1, i32 %bytes, i1 false)
  call void @llvm.memset.p0.i32(ptr @emulator.counters, i8 0, i32 %counter_bytes, i1 false)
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
  %misaligned = load i32, ptr @emulator.misaligned
  %is_aligned = icmp eq i32 %misaligned, 0
  %status = select i1 %is_aligned, i32 0, i32 2
  ret i32 %status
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
