; A cache of memory blocks in front of the host's allocator, for hosts whose allocator is slow.
;
; The context is extended as below, and its allocate and release are these two functions. The blocks stay the host's:
; after a run it frees them with whatever else is still allocated, and sets `count` to 0.

%Block = type { ptr, i64, i64 }  ; address, bytes, whether it is free
%Context = type {
  [5 x ptr],
  ptr,           ; 1 the host's allocate
  ptr,           ; 2 the host's release
  i64,           ; 3 count
  i64,           ; 4 lock
  [32 x %Block]  ; 5
}

define internal void @lock(ptr %context) nounwind {
entry:
  %lock.p = getelementptr %Context, ptr %context, i64 0, i32 4
  br label %try
try:
  %was = atomicrmw xchg ptr %lock.p, i64 1 acquire
  %taken = icmp ne i64 %was, 0
  br i1 %taken, label %try, label %done
done:
  ret void
}

define internal void @unlock(ptr %context) nounwind {
  %lock.p = getelementptr %Context, ptr %context, i64 0, i32 4
  store atomic i64 0, ptr %lock.p release, align 8
  ret void
}

; Reuses the first free block that is large enough and at most twice too large. Failing that it asks the host, and
; records the new block in a new entry, or in that of a free block, which goes back to the host.
define ptr @glow_recycling_allocate(ptr %context, i64 %bytes) nounwind {
entry:
  call void @lock(ptr %context)
  %count.p = getelementptr %Context, ptr %context, i64 0, i32 3
  %count = load i64, ptr %count.p
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %i.next, %look ]
  %spare = phi ptr [ null, %entry ], [ %spare.next, %look ]
  %block.p = getelementptr %Context, ptr %context, i64 0, i32 5, i64 %i
  %more = icmp ult i64 %i, %count
  br i1 %more, label %look, label %miss
look:
  %block = load %Block, ptr %block.p
  %size = extractvalue %Block %block, 1
  %flag = extractvalue %Block %block, 2
  %free = icmp ne i64 %flag, 0
  %slack = sub i64 %size, %bytes
  %large.enough = icmp uge i64 %size, %bytes
  %snug = icmp ule i64 %slack, %bytes
  %fits = and i1 %large.enough, %snug
  %usable = and i1 %free, %fits
  %spare.next = select i1 %free, ptr %block.p, ptr %spare
  %i.next = add i64 %i, 1
  br i1 %usable, label %hit, label %test
hit:
  %taken = insertvalue %Block %block, i64 0, 2
  store %Block %taken, ptr %block.p
  %reused = extractvalue %Block %block, 0
  call void @unlock(ptr %context)
  ret ptr %reused
miss:
  %allocate.p = getelementptr %Context, ptr %context, i64 0, i32 1
  %allocate = load ptr, ptr %allocate.p
  %fresh = call ptr %allocate(ptr %context, i64 %bytes)
  %has.room = icmp ult i64 %count, 32
  br i1 %has.room, label %append, label %full
append:
  %count.next = add i64 %count, 1
  store i64 %count.next, ptr %count.p
  br label %record
full:
  %has.spare = icmp ne ptr %spare, null
  br i1 %has.spare, label %evict, label %done
evict:
  %evicted = load ptr, ptr %spare
  call void @give_back(ptr %context, ptr %evicted)
  br label %record
record:
  %entry.p = phi ptr [ %block.p, %append ], [ %spare, %evict ]
  %with.address = insertvalue %Block zeroinitializer, ptr %fresh, 0
  %recorded = insertvalue %Block %with.address, i64 %bytes, 1
  store %Block %recorded, ptr %entry.p
  br label %done
done:
  call void @unlock(ptr %context)
  ret ptr %fresh
}

define internal void @give_back(ptr %context, ptr %address) nounwind {
  %release.p = getelementptr %Context, ptr %context, i64 0, i32 2
  %release = load ptr, ptr %release.p
  call void %release(ptr %context, ptr %address)
  ret void
}

define void @glow_recycling_release(ptr %context, ptr %address) nounwind {
entry:
  call void @lock(ptr %context)
  %count.p = getelementptr %Context, ptr %context, i64 0, i32 3
  %count = load i64, ptr %count.p
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %i.next, %look ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %look, label %unknown
look:
  %block.p = getelementptr %Context, ptr %context, i64 0, i32 5, i64 %i
  %recorded = load ptr, ptr %block.p
  %found = icmp eq ptr %recorded, %address
  %i.next = add i64 %i, 1
  br i1 %found, label %keep, label %test
keep:
  %flag.p = getelementptr %Block, ptr %block.p, i64 0, i32 2
  store i64 1, ptr %flag.p
  br label %done
unknown:
  call void @give_back(ptr %context, ptr %address)
  br label %done
done:
  call void @unlock(ptr %context)
  ret void
}
