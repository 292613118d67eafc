; The thread pool. support_code.py adds what differs between systems: the semaphore's functions and @spin_hint.
;
; A job is a range of tasks, cut into 8 parts for each thread. A thread claims its own parts in order, and then steals
; the others' from the back. The caller takes part as thread 0, and waits only for parts that were claimed, so a worker
; that is asleep or has no core never holds it up. Idle workers spin briefly and then sleep.
;
; The host provides glow_pool_bytes(threads) of zeroed memory, aligned to 64. Workers sleep on a semaphore, which unlike
; a condition variable cannot block the caller, even in a forked child where the workers do not exist.

%Job = type { ptr, ptr, ptr, i64 }  ; task, context, closure, count
%Pool = type {
  [56 x i8],                   ; 0  semaphore
  i64,                         ; 1  workers that have taken a number
  i64,                         ; 2  the number of the current job
  %Job,                        ; 3
  i64,                         ; 4  threads
  i64,                         ; 5  whether to stop
  i64,                         ; 6  whether a job is under way
  i64, [7 x i64],              ; 7  parts done, on a cache line of its own
  i64, [7 x i64],              ; 9  workers to wake for the next job
  [0 x i64]                    ; 11 for each part, the last job in which it was claimed; then each thread's handle
}

declare i32 @pthread_attr_init(ptr)
declare i32 @pthread_attr_setstacksize(ptr, i64)
declare i32 @pthread_attr_destroy(ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare i32 @sched_yield()

define i64 @glow_pool_bytes(i64 %threads) nounwind {
  %words = mul i64 %threads, 9
  %end = getelementptr %Pool, ptr null, i64 0, i32 11, i64 %words
  %bytes = ptrtoint ptr %end to i64
  ret i64 %bytes
}

define internal ptr @handle(ptr %pool, i64 %thread) nounwind {
  %threads.p = getelementptr %Pool, ptr %pool, i64 0, i32 4
  %threads = load i64, ptr %threads.p
  %parts = mul i64 %threads, 8
  %word = add i64 %parts, %thread
  %handle = getelementptr %Pool, ptr %pool, i64 0, i32 11, i64 %word
  ret ptr %handle
}

; If a thread cannot be created, its handle is 0 and the others steal its parts.
define void @glow_pool_start(ptr %pool, i64 %threads) nounwind {
entry:
  %threads.p = getelementptr %Pool, ptr %pool, i64 0, i32 4
  store i64 %threads, ptr %threads.p
  call void @semaphore_init(ptr %pool)
  ; A task keeps up to 1 MiB on its stack, which is more than musl, Android and iOS give a thread unasked.
  %attributes = alloca [16 x i64]
  call i32 @pthread_attr_init(ptr %attributes)
  call i32 @pthread_attr_setstacksize(ptr %attributes, i64 8388608)
  br label %test
test:
  %thread = phi i64 [ 1, %entry ], [ %next, %create ], [ %next, %failed ]
  %more = icmp slt i64 %thread, %threads
  br i1 %more, label %create, label %done
create:
  %handle = call ptr @handle(ptr %pool, i64 %thread)
  %error = call i32 @pthread_create(ptr %handle, ptr %attributes, ptr @worker, ptr %pool)
  %next = add i64 %thread, 1
  %created = icmp eq i32 %error, 0
  br i1 %created, label %test, label %failed
failed:
  store i64 0, ptr %handle
  br label %test
done:
  call i32 @pthread_attr_destroy(ptr %attributes)
  ret void
}

define void @glow_pool_stop(ptr %pool) nounwind {
entry:
  %stop.p = getelementptr %Pool, ptr %pool, i64 0, i32 5
  store atomic i64 1, ptr %stop.p seq_cst, align 8
  call i64 @announce(ptr %pool)
  %threads.p = getelementptr %Pool, ptr %pool, i64 0, i32 4
  %threads = load i64, ptr %threads.p
  br label %test
test:
  %thread = phi i64 [ 1, %entry ], [ %next, %look ], [ %next, %join ]
  %more = icmp slt i64 %thread, %threads
  br i1 %more, label %look, label %done
look:
  %handle.p = call ptr @handle(ptr %pool, i64 %thread)
  %handle = load i64, ptr %handle.p
  %next = add i64 %thread, 1
  %exists = icmp ne i64 %handle, 0
  br i1 %exists, label %join, label %test
join:
  call i32 @pthread_join(i64 %handle, ptr null)
  br label %test
done:
  ret void
}

; Starts the next job, and gives its number.
define internal i64 @announce(ptr %pool) nounwind {
entry:
  %number.p = getelementptr %Pool, ptr %pool, i64 0, i32 2
  %last = atomicrmw add ptr %number.p, i64 1 seq_cst
  %number = add i64 %last, 1
  %sleepers.p = getelementptr %Pool, ptr %pool, i64 0, i32 9
  %sleepers = load atomic i64, ptr %sleepers.p seq_cst, align 8
  %any = icmp ne i64 %sleepers, 0
  br i1 %any, label %wake, label %done
wake:
  call void @semaphore_post(ptr %pool)
  %before = atomicrmw sub ptr %sleepers.p, i64 1 seq_cst
  %more = icmp ne i64 %before, 1
  br i1 %more, label %wake, label %done
done:
  ret i64 %number
}

; Runs every part of this job that no other thread has claimed. A worker that comes too late claims nothing, and so
; never reads a job that is being replaced.
define internal void @work(ptr %pool, i64 %thread, i64 %number) nounwind {
entry:
  %threads.p = getelementptr %Pool, ptr %pool, i64 0, i32 4
  %threads = load i64, ptr %threads.p
  %parts = mul i64 %threads, 8
  br label %look
look:
  %i = phi i64 [ 0, %entry ], [ %i.next, %continue ]
  %mine = phi i64 [ 0, %entry ], [ %mine.next, %continue ]
  %distance = lshr i64 %i, 3
  %around = add i64 %thread, %distance
  %owner = urem i64 %around, %threads
  %own = icmp eq i64 %distance, 0
  %forwards = and i64 %i, 7
  %backwards = xor i64 %forwards, 7
  %within = select i1 %own, i64 %forwards, i64 %backwards
  %first = mul i64 %owner, 8
  %part = add i64 %first, %within
  %claim.p = getelementptr %Pool, ptr %pool, i64 0, i32 11, i64 %part
  %seen = load atomic i64, ptr %claim.p monotonic, align 8
  %open = icmp ult i64 %seen, %number
  br i1 %open, label %claim, label %continue
claim:
  %before = atomicrmw umax ptr %claim.p, i64 %number acq_rel
  %won = icmp ult i64 %before, %number
  br i1 %won, label %run, label %continue
run:
  %job.p = getelementptr %Pool, ptr %pool, i64 0, i32 3
  %job = load %Job, ptr %job.p
  %task = extractvalue %Job %job, 0
  %context = extractvalue %Job %job, 1
  %closure = extractvalue %Job %job, 2
  %count = extractvalue %Job %job, 3
  ; Rounding up puts a thread's tasks in its first parts, which are the last to be stolen.
  %scaled = mul i64 %count, %part
  %slack = sub i64 %parts, 1
  %low = add i64 %scaled, %slack
  %high = add i64 %low, %count
  %begin = udiv i64 %low, %parts
  %end = udiv i64 %high, %parts
  call void %task(ptr %context, ptr %closure, i64 %begin, i64 %end)
  %mine.more = add i64 %mine, 1
  br label %continue
continue:
  %mine.next = phi i64 [ %mine, %look ], [ %mine, %claim ], [ %mine.more, %run ]
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %parts
  br i1 %more, label %look, label %report
report:
  %done.p = getelementptr %Pool, ptr %pool, i64 0, i32 7
  atomicrmw add ptr %done.p, i64 %mine.next acq_rel
  ret void
}

; One step of a spinning wait. Now and then it offers the core to other threads.
define internal void @relax(i64 %spins) nounwind {
entry:
  call void @spin_hint()
  %phase = and i64 %spins, 255
  %offer = icmp eq i64 %phase, 255
  br i1 %offer, label %yield, label %done
yield:
  call i32 @sched_yield()
  br label %done
done:
  ret void
}

define internal ptr @worker(ptr %pool) nounwind {
entry:
  %number.p = getelementptr %Pool, ptr %pool, i64 0, i32 2
  %stop.p = getelementptr %Pool, ptr %pool, i64 0, i32 5
  %busy.p = getelementptr %Pool, ptr %pool, i64 0, i32 6
  %sleepers.p = getelementptr %Pool, ptr %pool, i64 0, i32 9
  %numbered.p = getelementptr %Pool, ptr %pool, i64 0, i32 1
  %earlier = atomicrmw add ptr %numbered.p, i64 1 monotonic
  %thread = add i64 %earlier, 1
  br label %poll
poll:
  %last = phi i64 [ 0, %entry ], [ %last, %spin ], [ %last, %tired ], [ %last, %sleep ], [ %number, %help ]
  %spins = phi i64 [ 0, %entry ], [ %spins.next, %spin ], [ 0, %tired ], [ 0, %sleep ], [ 0, %help ]
  %number = load atomic i64, ptr %number.p acquire, align 8
  %fresh = icmp ne i64 %number, %last
  br i1 %fresh, label %check, label %spin
check:
  %stop = load atomic i64, ptr %stop.p seq_cst, align 8
  %stopping = icmp ne i64 %stop, 0
  br i1 %stopping, label %exit, label %help
help:
  call void @work(ptr %pool, i64 %thread, i64 %number)
  br label %poll
spin:
  ; The count starts again while a job is under way, since another is likely to follow. 8192 spins last 0.1 to 0.5 ms.
  call void @relax(i64 %spins)
  %busy = load atomic i64, ptr %busy.p monotonic, align 8
  %is.busy = icmp ne i64 %busy, 0
  %spins.more = add i64 %spins, 1
  %spins.wrapped = and i64 %spins.more, 255
  %spins.next = select i1 %is.busy, i64 %spins.wrapped, i64 %spins.more
  %patient = icmp ult i64 %spins.next, 8192
  br i1 %patient, label %poll, label %tired
tired:
  ; If a job slips in here, the wake-up that was asked for comes to nothing later, which does no harm.
  atomicrmw add ptr %sleepers.p, i64 1 seq_cst
  %latest = load atomic i64, ptr %number.p seq_cst, align 8
  %unchanged = icmp eq i64 %latest, %last
  br i1 %unchanged, label %sleep, label %poll
sleep:
  call void @semaphore_wait(ptr %pool)
  br label %poll
exit:
  ret ptr null
}

; Without a pool, with a single task, or from inside another job, the caller does all the work itself.
define void @glow_parallel_for(ptr %pool, ptr %task, ptr %context, ptr %closure, i64 %count) nounwind {
entry:
  %has.pool = icmp ne ptr %pool, null
  %several = icmp sgt i64 %count, 1
  %worthwhile = and i1 %has.pool, %several
  br i1 %worthwhile, label %reserve, label %alone
reserve:
  %busy.p = getelementptr %Pool, ptr %pool, i64 0, i32 6
  %was.busy = atomicrmw xchg ptr %busy.p, i64 1 acquire
  %free = icmp eq i64 %was.busy, 0
  br i1 %free, label %share, label %alone
alone:
  call void %task(ptr %context, ptr %closure, i64 0, i64 %count)
  ret void
share:
  %job.0 = insertvalue %Job poison, ptr %task, 0
  %job.1 = insertvalue %Job %job.0, ptr %context, 1
  %job.2 = insertvalue %Job %job.1, ptr %closure, 2
  %job = insertvalue %Job %job.2, i64 %count, 3
  %job.p = getelementptr %Pool, ptr %pool, i64 0, i32 3
  store %Job %job, ptr %job.p
  %done.p = getelementptr %Pool, ptr %pool, i64 0, i32 7
  store atomic i64 0, ptr %done.p monotonic, align 8
  %number = call i64 @announce(ptr %pool)
  call void @work(ptr %pool, i64 0, i64 %number)
  %threads.p = getelementptr %Pool, ptr %pool, i64 0, i32 4
  %threads = load i64, ptr %threads.p
  %parts = mul i64 %threads, 8
  br label %wait
wait:
  %spins = phi i64 [ 0, %share ], [ %spins.next, %spin ]
  %done = load atomic i64, ptr %done.p acquire, align 8
  %finished = icmp eq i64 %done, %parts
  br i1 %finished, label %release, label %spin
spin:
  call void @relax(i64 %spins)
  %spins.next = add i64 %spins, 1
  br label %wait
release:
  store atomic i64 0, ptr %busy.p release, align 8
  ret void
}
