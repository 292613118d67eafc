/* Runs the bundle called "model" once, with garbage in all the memory that the model is to write.
 *
 * It reads the weights, unless they are in flash, and then mutableWeight, which it writes back. With dynamic shapes it
 * reads each input's rank, sizes, length and data, and given the size of its elements writes each output's sizes and data.
 */
#include <stdlib.h>
#include <string.h>

#include "model.h"

#ifdef __ARM_EABI__
#include "board.h"
static int input, output;
#define START() (input = board_open("input.bin", 0), output = board_open("output.bin", 1))
#define RECEIVE(data, bytes) board_read(input, data, bytes)
#define SEND(data, bytes) board_write(output, data, bytes)
#define COMPLAIN(text) board_print(text)
GLOW_MEM_ALIGN(MODEL_MEM_ALIGN) static const uint8_t weights[MODEL_CONSTANT_MEM_SIZE] = {
#include "model.weights.txt"
};
#else
#include <stdio.h>
#define START() RECEIVE(weights, sizeof weights)
#define RECEIVE(data, bytes) (fread(data, 1, bytes, stdin) == (size_t)(bytes))
#define SEND(data, bytes) fwrite(data, 1, bytes, stdout)
#define COMPLAIN(text) fputs(text, stderr)
GLOW_MEM_ALIGN(MODEL_MEM_ALIGN) static uint8_t weights[MODEL_CONSTANT_MEM_SIZE];
#endif

enum { GARBAGE = 0xff, GUARD_BYTES = 256 };
GLOW_MEM_ALIGN(MODEL_MEM_ALIGN) static uint8_t activations[MODEL_ACTIVATIONS_MEM_SIZE + GUARD_BYTES];

#ifdef MODEL_MUTABLE_MEM_SIZE
static int run(void) {
  GLOW_MEM_ALIGN(MODEL_MEM_ALIGN) static uint8_t tensors[MODEL_MUTABLE_MEM_SIZE];
  if (!RECEIVE(tensors, sizeof tensors) || model((uint8_t *)weights, tensors, activations) != GLOW_SUCCESS) return 1;
  SEND(tensors, sizeof tensors);
  return 0;
}
#else
static int run(void) {
  GlowTensor inputs[MODEL_INPUT_COUNT + 1], outputs[MODEL_OUTPUT_COUNT];
  const char *error;
  int64_t bytes;
  for (GlowTensor *x = inputs; x < inputs + MODEL_INPUT_COUNT; x++) {
    if (!(RECEIVE(&x->rank, 8) && RECEIVE(x->sizes, 8 * x->rank) && RECEIVE(&bytes, 8))) return 1;
    if (!RECEIVE(x->data = malloc(bytes + 1), bytes)) return 1;
  }
  if (model_run((uint8_t *)weights, activations, inputs, outputs, &error) != GLOW_SUCCESS) return COMPLAIN(error), 1;
  for (GlowTensor *y = outputs; y < outputs + MODEL_OUTPUT_COUNT; y++) {
    if (!RECEIVE(&bytes, 8)) return 1;
    for (int axis = 0; axis < y->rank; axis++) bytes *= y->sizes[axis];
    SEND(y->sizes, 8 * y->rank);
    SEND(y->data, bytes);
    model_free(y->data);
  }
  return 0;
}
#endif

#ifdef __ARM_EABI__
/* newlib's malloc grows into the RAM after the variables. */
void *_sbrk(int bytes) {
  extern uint8_t bss_end[];
  static uint8_t *end = bss_end;
  return (end += bytes) - bytes;
}
#endif

int main(void) {
#if defined __ARM_EABI__ && !defined __ARM_FEATURE_UNALIGNED
  /* QEMU's larger boards have no Cortex-M0, so their core is told to fault on unaligned accesses as that does. */
  *(volatile uint32_t *)0xE000ED14 |= 8;
#endif
  (void)START();
  memset(activations, GARBAGE, sizeof activations);
  int status = run();
  for (int i = 0; i < GUARD_BYTES; i++) {
    if (activations[MODEL_ACTIVATIONS_MEM_SIZE + i] != GARBAGE) return COMPLAIN("it wrote past its memory"), 1;
  }
  return status;
}
