; What the C entry points use in place of threaded.ll when a call stays on its caller's thread.

define ptr @glow_c_pool() nounwind {
  ret ptr null
}

define void @glow_c_parallel_for(ptr %pool, ptr %task, ptr %context, ptr %closure, i64 %count) nounwind {
  call void %task(ptr %context, ptr %closure, i64 0, i64 %count)
  ret void
}

define void @glow_c_lock(ptr %lock) nounwind {
  ret void
}

define void @glow_c_unlock(ptr %lock) nounwind {
  ret void
}
