"""The LLVM IR that is linked with a model's own: the thread pool, the cache of memory blocks and the checkpoint."""

from pathlib import Path

from glow.targets.machine import Machine

POOL_SYMBOLS = ("glow_pool_bytes", "glow_pool_start", "glow_pool_stop", "glow_parallel_for")
RECYCLER_SYMBOLS = ("glow_recycling_allocate", "glow_recycling_release")

_SPIN_HINTS = {"x86_64": "call void @llvm.x86.sse2.pause()", "aarch64": "call void @llvm.aarch64.hint(i32 1)"}

_POSIX_SEMAPHORE = """
declare i32 @sem_init(ptr, i32, i32)
declare i32 @sem_post(ptr)
declare i32 @sem_wait(ptr)
define internal void @semaphore_init(ptr %p) nounwind { call i32 @sem_init(ptr %p, i32 0, i32 0)  ret void }
define internal void @semaphore_post(ptr %p) nounwind { call i32 @sem_post(ptr %p)  ret void }
define internal void @semaphore_wait(ptr %p) nounwind { call i32 @sem_wait(ptr %p)  ret void }
"""
_DISPATCH_SEMAPHORE = """
declare ptr @dispatch_semaphore_create(i64)
declare i64 @dispatch_semaphore_signal(ptr)
declare i64 @dispatch_semaphore_wait(ptr, i64)
define internal void @semaphore_init(ptr %p) nounwind {
  %semaphore = call ptr @dispatch_semaphore_create(i64 0)
  store ptr %semaphore, ptr %p
  ret void
}
define internal void @semaphore_post(ptr %p) nounwind {
  %semaphore = load ptr, ptr %p
  call i64 @dispatch_semaphore_signal(ptr %semaphore)
  ret void
}
define internal void @semaphore_wait(ptr %p) nounwind {
  %semaphore = load ptr, ptr %p
  call i64 @dispatch_semaphore_wait(ptr %semaphore, i64 -1)
  ret void
}
"""
"""Apple's systems have no unnamed POSIX semaphores."""


def thread_pool(machine: Machine) -> str:
    hint = _SPIN_HINTS.get(machine.architecture or "", "")
    semaphore = _DISPATCH_SEMAPHORE if "apple" in machine.triple else _POSIX_SEMAPHORE
    text = Path(__file__).with_name("thread_pool.ll").read_text()
    return f"{text}{semaphore}define internal void @spin_hint() nounwind {{ {hint}  ret void }}\n"


def recycler() -> str:
    return Path(__file__).with_name("recycler.ll").read_text()


def checkpoint() -> str:
    return Path(__file__).with_name("checkpoint.ll").read_text()
