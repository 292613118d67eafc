; The sanitizer's hooks that run for every access or iteration. shadow.py has the others, and sets the globals.
;
; Each byte of the heap has a state: 0 in no buffer, 1 unwritten, 2 written, 3 constant.
;
; Each element has two stamps, of its last writer and of a reader. A stamp is the value of a clock, which ticks when an
; iteration of a parallel loop starts. A stamp is *concurrent* if it is from an earlier iteration of a loop that is
; still running. To write an element with a concurrent stamp is a race, and so is to read one with a concurrent writer.

%loop = type { i32, i32, ptr }  ; the clock at its start, the clock at its iteration's start, its site

@heap = global i64 0
@heap_bytes = global i64 0
@states = global ptr null
@stamps = global ptr null       ; for elements of 1, 2, 4 and 8 bytes: a table of 8 * heap_bytes bytes each
@loops = global ptr null
@depth = global i64 0
@clock = global i32 0
@is_atomic = global i64 0
@unwritten_reads = global i64 0
@filled_reads = global i64 0    ; so many of those reads get the fill, and later ones get 0
@fill = global i64 0
@noise = global i64 0           ; the bits of the fill that vary from read to read

declare void @glow_sanitizer_report_access(ptr, i64, i64)
declare void @glow_sanitizer_report_race(ptr, i64, i64, i64, i64)
declare void @glow_sanitizer_report_bounds(ptr, i64, i64, i64, i64)
declare void @glow_sanitizer_note_read(ptr, i64)

define void @glow_sanitizer_bounds(ptr %site, i64 %axis, i64 %first, i64 %count, i64 %size) {
  %room = sub i64 %size, %first
  %is_before = icmp slt i64 %first, 0
  %is_beyond = icmp sgt i64 %count, %room
  %is_outside = or i1 %is_before, %is_beyond
  %is_used = icmp sgt i64 %count, 0
  %is_fault = and i1 %is_outside, %is_used
  br i1 %is_fault, label %fault, label %done
fault:
  call void @glow_sanitizer_report_bounds(ptr %site, i64 %axis, i64 %first, i64 %count, i64 %size)
  ret void
done:
  ret void
}

; Of `count` neighbouring elements of 2^shift bytes. Bit 0 of `kind` says that they are written.
define void @glow_sanitizer_access(ptr %site, i64 %address, i64 %count, i64 %shift, i64 %kind) {
entry:
  %heap = load i64, ptr @heap
  %heap_bytes = load i64, ptr @heap_bytes
  %offset = sub i64 %address, %heap
  %is_in_heap = icmp ult i64 %offset, %heap_bytes
  %is_used = icmp sgt i64 %count, 0
  %matters = and i1 %is_in_heap, %is_used
  br i1 %matters, label %in_heap, label %done
in_heap:
  %writes = trunc i64 %kind to i1
  %size = shl i64 1, %shift
  %bytes = shl i64 %count, %shift
  %all_states = load ptr, ptr @states
  %states = getelementptr i8, ptr %all_states, i64 %offset
  %last = sub i64 %bytes, 1
  %last_place = getelementptr i8, ptr %states, i64 %last
  %first_state = load i8, ptr %states
  %last_state = load i8, ptr %last_place
  %both = and i8 %first_state, %last_state
  %is_constant = icmp eq i8 %both, 3
  %may_skip = select i1 %writes, i1 false, i1 %is_constant
  br i1 %may_skip, label %done, label %element
element:
  %at = phi i64 [ 0, %in_heap ], [ %following, %next ]
  %place = getelementptr i8, ptr %states, i64 %at
  %state = load i8, ptr %place
  %is_written = icmp eq i8 %state, 2
  br i1 %is_written, label %next, label %not_written
not_written:
  %here = add i64 %address, %at
  switch i8 %state, label %fault [ i8 1, label %unwritten  i8 3, label %constant ]
constant:
  br i1 %writes, label %fault, label %next
fault:
  call void @glow_sanitizer_report_access(ptr %site, i64 %here, i64 %kind)
  ret void
unwritten:
  br i1 %writes, label %next, label %supply
supply:
  call void @supply(ptr %site, i64 %here, i64 %size)
  br label %next
next:
  %following = add i64 %at, %size
  %has_more = icmp ult i64 %following, %bytes
  br i1 %has_more, label %element, label %checked
checked:
  br i1 %writes, label %mark, label %races
mark:
  call void @llvm.memset.p0.i64(ptr %states, i8 2, i64 %bytes, i1 false)
  br label %races
races:
  %depth = load i64, ptr @depth
  %is_atomic = load i64, ptr @is_atomic
  %is_serial = icmp eq i64 %depth, 0
  %is_exempt = icmp ne i64 %is_atomic, 0
  %cannot_race = or i1 %is_serial, %is_exempt
  br i1 %cannot_race, label %done, label %parallel
parallel:
  %stamps = load ptr, ptr @stamps
  %table = mul i64 %shift, %heap_bytes
  %number = lshr i64 %offset, %shift
  %cell = add i64 %table, %number
  %own = getelementptr i64, ptr %stamps, i64 %cell
  call void @stamp(ptr %site, i64 %address, i64 %count, i64 %shift, i64 %kind, ptr %own)
  ret void
done:
  ret void
}

; Gives an unwritten element a value for the read that is about to happen. It stays unwritten.
define internal void @supply(ptr %site, i64 %address, i64 %size) {
  %before = load i64, ptr @unwritten_reads
  %number = add i64 %before, 1
  store i64 %number, ptr @unwritten_reads
  %limit = load i64, ptr @filled_reads
  %fill = load i64, ptr @fill
  %noise = load i64, ptr @noise
  %scrambled = mul i64 %number, -7046029254386353131
  %random = lshr i64 %scrambled, 56
  %flipped = and i64 %random, %noise
  %varied = xor i64 %fill, %flipped
  %is_filled = icmp ule i64 %number, %limit
  %value = select i1 %is_filled, i64 %varied, i64 0
  %byte = trunc i64 %value to i8
  %pointer = inttoptr i64 %address to ptr
  call void @llvm.memset.p0.i64(ptr %pointer, i8 %byte, i64 %size, i1 false)
  %is_last = icmp eq i64 %number, %limit
  br i1 %is_last, label %note, label %done
note:
  call void @glow_sanitizer_note_read(ptr %site, i64 %address)
  ret void
done:
  ret void
}

define internal void @stamp(ptr %site, i64 %address, i64 %count, i64 %shift, i64 %kind, ptr %stamps) {
entry:
  %writes = trunc i64 %kind to i1
  %now = load i32, ptr @clock
  br label %element
element:
  %i = phi i64 [ 0, %entry ], [ %following, %next ]
  %writer_place = getelementptr [2 x i32], ptr %stamps, i64 %i, i64 0
  %reader_place = getelementptr [2 x i32], ptr %stamps, i64 %i, i64 1
  %writer = load i32, ptr %writer_place
  %reader = load i32, ptr %reader_place
  ; Whatever could race with this access has been looked for if the iteration has made one like it.
  %alike = select i1 %writes, i32 %writer, i32 %reader
  %is_repeated = icmp eq i32 %alike, %now
  br i1 %is_repeated, label %next, label %check_writer
check_writer:
  %writers_loop = call i64 @concurrent_in(i32 %writer)
  %has_writer = icmp sge i64 %writers_loop, 0
  br i1 %has_writer, label %race, label %check_reader
check_reader:
  %readers_loop = call i64 @concurrent_in(i32 %reader)
  %has_reader = icmp sge i64 %readers_loop, 0
  br i1 %has_reader, label %keep_reader, label %record
keep_reader:
  br i1 %writes, label %race, label %next
record:
  %place = select i1 %writes, ptr %writer_place, ptr %reader_place
  store i32 %now, ptr %place
  br label %next
next:
  %following = add i64 %i, 1
  %has_more = icmp ult i64 %following, %count
  br i1 %has_more, label %element, label %done
race:
  %loop = phi i64 [ %writers_loop, %check_writer ], [ %readers_loop, %keep_reader ]
  %other_kind = phi i64 [ 1, %check_writer ], [ 0, %keep_reader ]
  %distance = shl i64 %i, %shift
  %here = add i64 %address, %distance
  call void @glow_sanitizer_report_race(ptr %site, i64 %here, i64 %kind, i64 %other_kind, i64 %loop)
  ret void
done:
  ret void
}

; The depth of the loop in which a stamp is concurrent, or -1.
define internal i64 @concurrent_in(i32 %stamp) {
entry:
  %loops = load ptr, ptr @loops
  %depth = load i64, ptr @depth
  br label %search
search:
  %above = phi i64 [ %depth, %entry ], [ %level, %earlier ]
  %level = sub i64 %above, 1
  %start_place = getelementptr %loop, ptr %loops, i64 %level, i32 0
  %start = load i32, ptr %start_place
  %is_earlier = icmp ule i32 %stamp, %start
  br i1 %is_earlier, label %earlier, label %within
earlier:
  %has_more = icmp ne i64 %level, 0
  br i1 %has_more, label %search, label %none
within:
  %iteration_place = getelementptr %loop, ptr %loops, i64 %level, i32 1
  %iteration = load i32, ptr %iteration_place
  %is_concurrent = icmp ult i32 %stamp, %iteration
  %found = select i1 %is_concurrent, i64 %level, i64 -1
  ret i64 %found
none:
  ret i64 -1
}

; Neighbouring lanes, with a byte for each that is 0 if it is masked off. With bit 1 of `kind`, those take no room.
define void @glow_sanitizer_lanes(ptr %site, i64 %address, ptr %mask, i64 %count, i64 %shift, i64 %kind) {
entry:
  %size = shl i64 1, %shift
  %packing = and i64 %kind, 2
  %is_packed = icmp ne i64 %packing, 0
  %gap = select i1 %is_packed, i64 0, i64 %size
  br label %lane
lane:
  %i = phi i64 [ 0, %entry ], [ %following, %next ]
  %here = phi i64 [ %address, %entry ], [ %further, %next ]
  %place = getelementptr i8, ptr %mask, i64 %i
  %flag = load i8, ptr %place
  %is_on = icmp ne i8 %flag, 0
  br i1 %is_on, label %on, label %next
on:
  call void @glow_sanitizer_access(ptr %site, i64 %here, i64 1, i64 %shift, i64 %kind)
  br label %next
next:
  %step = select i1 %is_on, i64 %size, i64 %gap
  %further = add i64 %here, %step
  %following = add i64 %i, 1
  %has_more = icmp ult i64 %following, %count
  br i1 %has_more, label %lane, label %done
done:
  ret void
}

define void @glow_sanitizer_scattered_lanes(ptr %site, ptr %addresses, ptr %mask, i64 %count, i64 %shift, i64 %kind) {
entry:
  br label %lane
lane:
  %i = phi i64 [ 0, %entry ], [ %following, %lane ]
  %place = getelementptr i64, ptr %addresses, i64 %i
  %address = load i64, ptr %place
  %flag = getelementptr i8, ptr %mask, i64 %i
  call void @glow_sanitizer_lanes(ptr %site, i64 %address, ptr %flag, i64 1, i64 %shift, i64 %kind)
  %following = add i64 %i, 1
  %has_more = icmp ult i64 %following, %count
  br i1 %has_more, label %lane, label %done
done:
  ret void
}

define void @glow_sanitizer_enter_loop(ptr %site) {
  %loops = load ptr, ptr @loops
  %depth = load i64, ptr @depth
  %now = load i32, ptr @clock
  %started = insertvalue %loop zeroinitializer, i32 %now, 0
  %named = insertvalue %loop %started, ptr %site, 2
  %place = getelementptr %loop, ptr %loops, i64 %depth
  store %loop %named, ptr %place
  %deeper = add i64 %depth, 1
  store i64 %deeper, ptr @depth
  ret void
}

define void @glow_sanitizer_next_iteration(ptr %site) {
  %loops = load ptr, ptr @loops
  %depth = load i64, ptr @depth
  %level = sub i64 %depth, 1
  %before = load i32, ptr @clock
  %now = add i32 %before, 1
  store i32 %now, ptr @clock
  %place = getelementptr %loop, ptr %loops, i64 %level, i32 1
  store i32 %now, ptr %place
  ret void
}

; The clock ticks here too, so that what follows the loop is not taken for a part of its last iteration.
define void @glow_sanitizer_leave_loop(ptr %site) {
  call void @glow_sanitizer_next_iteration(ptr %site)
  %depth = load i64, ptr @depth
  %outer = sub i64 %depth, 1
  store i64 %outer, ptr @depth
  ret void
}

define void @glow_sanitizer_set_atomic(ptr %site, i64 %flag) {
  store i64 %flag, ptr @is_atomic
  ret void
}

; In the thread pool's place: one iteration at a time, on this thread.
define void @glow_sanitizer_parallel_for(ptr %pool, ptr %task, ptr %context, ptr %closure, i64 %count) {
entry:
  call void @glow_sanitizer_enter_loop(ptr null)
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %following, %iteration ]
  %has_more = icmp slt i64 %i, %count
  %error = load ptr, ptr %context
  %is_well = icmp eq ptr %error, null
  %goes_on = and i1 %has_more, %is_well
  br i1 %goes_on, label %iteration, label %done
iteration:
  %following = add i64 %i, 1
  call void @glow_sanitizer_next_iteration(ptr null)
  call void %task(ptr %context, ptr %closure, i64 %i, i64 %following)
  br label %test
done:
  call void @glow_sanitizer_leave_loop(ptr null)
  ret void
}
