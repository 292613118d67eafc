/* c_network: written by Glow 0.1.0 for x86-64 on x86_64-unknown-linux-gnu. */

#ifndef GLOW_BUNDLE_c_network_H
#define GLOW_BUNDLE_c_network_H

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
 * constantWeight holds c_network.weights.bin, and activations may hold anything.
 * Calls that overlap may share constantWeight, which is only read, but no other memory. */
#define C_NETWORK_CONSTANT_MEM_SIZE 2560
#define C_NETWORK_MUTABLE_MEM_SIZE 512
#define C_NETWORK_ACTIVATIONS_MEM_SIZE 512
#define C_NETWORK_MEM_ALIGN 64

/* Where each input and output starts in mutableWeight, in bytes. They are row-major. */
/* input "x": float32 [1, 3, 6, 6] */
#define C_NETWORK_x 0
/* output "y": float32 [1, 5] */
#define C_NETWORK_y 448

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the inputs from mutableWeight, and writes the outputs there. Returns GLOW_SUCCESS, or one of the errors. */
int c_network(uint8_t *constantWeight, uint8_t *mutableWeight, uint8_t *activations);

#ifdef __cplusplus
}
#endif

#endif
