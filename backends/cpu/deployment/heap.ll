; The allocator that the C entry points give to a model, on malloc and free. The size of a size_t is filled in.
;
; The context lists the blocks that are live, so that a run which fails half way can free them all.

%Context = type { [5 x ptr], ptr, i32 }  ; the fields of every context, the newest block, a lock
%Block = type { ptr, ptr }               ; the next block, what malloc gave; the data follows, aligned to 64

declare ptr @malloc($size_t)
declare void @free(ptr)
declare void @glow_c_lock(ptr)
declare void @glow_c_unlock(ptr)

define ptr @glow_c_allocate(ptr %context, i64 %bytes) nounwind {
entry:
  %possible = icmp ult i64 %bytes, $most_bytes
  br i1 %possible, label %ask, label %refuse
ask:
  %padded = add i64 %bytes, 80
  %size = $narrow i64 %padded to $size_t
  %raw = call ptr @malloc($size_t %size)
  %failed = icmp eq ptr %raw, null
  br i1 %failed, label %refuse, label %record
record:
  %past = getelementptr i8, ptr %raw, i32 79
  %data = call ptr @llvm.ptrmask(ptr %past, $size_t -64)
  %block = getelementptr %Block, ptr %data, i32 -1
  %raw.p = getelementptr %Block, ptr %block, i32 0, i32 1
  store ptr %raw, ptr %raw.p
  %newest.p = getelementptr %Context, ptr %context, i32 0, i32 1
  %lock = getelementptr %Context, ptr %context, i32 0, i32 2
  call void @glow_c_lock(ptr %lock)
  %newest = load ptr, ptr %newest.p
  store ptr %newest, ptr %block
  store ptr %block, ptr %newest.p
  call void @glow_c_unlock(ptr %lock)
  ret ptr %data
refuse:
  ret ptr null
}

; Takes a block off the list, and says whether it was there.
define i1 @glow_c_keep(ptr %context, ptr %data) nounwind {
entry:
  %wanted = getelementptr %Block, ptr %data, i32 -1
  %newest.p = getelementptr %Context, ptr %context, i32 0, i32 1
  %lock = getelementptr %Context, ptr %context, i32 0, i32 2
  call void @glow_c_lock(ptr %lock)
  br label %test
test:
  %link = phi ptr [ %newest.p, %entry ], [ %block, %look ]
  %block = load ptr, ptr %link
  %exists = icmp ne ptr %block, null
  br i1 %exists, label %look, label %done
look:
  %found = icmp eq ptr %block, %wanted
  br i1 %found, label %unlink, label %test
unlink:
  %next = load ptr, ptr %block
  store ptr %next, ptr %link
  br label %done
done:
  call void @glow_c_unlock(ptr %lock)
  ret i1 %exists
}

; Frees a block that is on no list. The header calls it NAME_free.
define void @glow_c_free(ptr %data) nounwind {
entry:
  %exists = icmp ne ptr %data, null
  br i1 %exists, label %free, label %done
free:
  %raw.p = getelementptr %Block, ptr %data, i32 -1, i32 1
  %raw = load ptr, ptr %raw.p
  call void @free(ptr %raw)
  br label %done
done:
  ret void
}

define void @glow_c_release(ptr %context, ptr %data) nounwind {
  %was.live = call i1 @glow_c_keep(ptr %context, ptr %data)
  %freed = select i1 %was.live, ptr %data, ptr null
  call void @glow_c_free(ptr %freed)
  ret void
}

define void @glow_c_release_all(ptr %context) nounwind {
entry:
  %newest.p = getelementptr %Context, ptr %context, i32 0, i32 1
  br label %test
test:
  %block = load ptr, ptr %newest.p
  %exists = icmp ne ptr %block, null
  br i1 %exists, label %release, label %done
release:
  %data = getelementptr %Block, ptr %block, i32 1
  call void @glow_c_release(ptr %context, ptr %data)
  br label %test
done:
  ret void
}
