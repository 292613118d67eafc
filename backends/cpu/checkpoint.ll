; A long loop calls this now and then, and stops if the context then has an error. A host may define its own.

define weak void @glow_checkpoint(ptr %context) nounwind {
  ret void
}
