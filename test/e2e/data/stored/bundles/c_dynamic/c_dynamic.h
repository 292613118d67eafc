/* c_dynamic: written by Glow 0.1.0 for x86-64 on x86_64-unknown-linux-gnu. */

#ifndef GLOW_BUNDLE_c_dynamic_H
#define GLOW_BUNDLE_c_dynamic_H

#include <stdint.h>

#ifndef GLOW_BUNDLE_COMMON_DEFINITIONS
#define GLOW_BUNDLE_COMMON_DEFINITIONS

/* What an entry point returns. */
#define GLOW_SUCCESS 0
#define GLOW_FAILURE 1 /* a check failed, as for an index out of range, or memory ran out */
#define GLOW_UNSUPPORTED_CPU 2 /* the code uses instructions that this CPU lacks, and was not run */

/* Aligns a static array. */
#define GLOW_MEM_ALIGN(size) __attribute__((aligned(size)))
/* The address of an input or an output. */
#define GLOW_GET_ADDR(mutableBaseAddr, placeholderOff) (((uint8_t *)(mutableBaseAddr)) + (placeholderOff))

/* With --bundle-api=dynamic, a bundle describes itself in these. */
typedef struct SymbolTableEntry {
  const char *name; /* as in its macro */
  uint64_t offset;  /* in bytes, within mutableWeight */
  uint64_t size;    /* in elements */
  char kind;        /* 1 for an input or an output */
} SymbolTableEntry;

typedef struct BundleConfig {
  uint64_t constantWeightVarsMemSize;
  uint64_t mutableWeightVarsMemSize;
  uint64_t activationsMemSize;
  uint64_t alignment;
  uint64_t numSymbols;
  const SymbolTableEntry *symbolTable;
} BundleConfig;

/* An input or an output of a model with dynamic shapes. The data is row-major. */
#define GLOW_MAX_RANK 16
typedef struct GlowTensor {
  void *data;
  int64_t rank;
  int64_t sizes[GLOW_MAX_RANK];
} GlowTensor;

#endif

/* The caller provides the memory. These are its sizes and its alignment, in bytes.
 * constantWeight holds c_dynamic.weights.bin, and activations may hold anything.
 * Calls that overlap may share constantWeight, which is only read, but no other memory. */
#define C_DYNAMIC_CONSTANT_MEM_SIZE 512
#define C_DYNAMIC_ACTIVATIONS_MEM_SIZE 64
#define C_DYNAMIC_MEM_ALIGN 64

/* The lengths of the arrays of inputs and of outputs, and each one's index there. */
#define C_DYNAMIC_INPUT_COUNT 1
/* input "x": float32 [N, 16] */
#define C_DYNAMIC_x 0
#define C_DYNAMIC_OUTPUT_COUNT 2
/* output "y": float32 [N, 5] */
#define C_DYNAMIC_y 0
/* output "total": float32 [5] */
#define C_DYNAMIC_total 1

#ifdef __cplusplus
extern "C" {
#endif

/* Checks the inputs' ranks and sizes, runs the model, and fills in the outputs, whose data it allocates.
 * Returns GLOW_SUCCESS, or else sets *error to a message, unless error is null, and leaves nothing to free. */
int c_dynamic_run(uint8_t *constantWeight, uint8_t *activations, const GlowTensor *inputs, GlowTensor *outputs,
    const char **error);

/* Frees an output's data. */
void c_dynamic_free(void *data);

#ifdef __cplusplus
}
#endif

#endif
