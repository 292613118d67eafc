/* An example that calls c_loop once. Copy it out of this folder to change it.
 *
 * With a C compiler for x86_64-unknown-linux-gnu:
 *   cc main.c c_loop.o -lm -o ../c_loop_example
 *   ../c_loop_example [x.bin] [count.bin]
 * An input's file holds its raw elements. Without one, the input is all zeros.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "c_loop.h"

/* Prints the first few elements of an output, and where its greatest is. */
#define SHOW(name, type, data, count)                                           \
  do {                                                                          \
    const type *values = (const type *)(data);                                  \
    int64_t i, greatest = 0, total = (count);                                   \
    printf("%s:", name);                                                        \
    for (i = 0; i < total; i++) {                                               \
      if (i < 10) printf(" %g", (double)values[i]);                             \
      if (values[i] > values[greatest]) greatest = i;                           \
    }                                                                           \
    printf("%s (greatest at %ld)\n", total > 10 ? " ..." : "", (long)greatest); \
  } while (0)

static uint8_t *constantWeight, *activationMemory;

/* Zeroed memory that lasts as long as the program. */
static uint8_t *allocateAligned(size_t bytes) {
  uint8_t *memory = (uint8_t *)calloc(1, bytes + C_LOOP_MEM_ALIGN);
  if (!memory) {
    fprintf(stderr, "out of memory\n");
    exit(1);
  }
  return memory + -(uintptr_t)memory % C_LOOP_MEM_ALIGN;
}

static void readFile(const char *path, void *data, size_t bytes) {
  FILE *file = fopen(path, "rb");
  if (!file || fread(data, 1, bytes, file) != bytes || fgetc(file) != EOF) {
    fprintf(stderr, "%s cannot be read, or does not have exactly %lu bytes\n", path, (unsigned long)bytes);
    exit(1);
  }
  fclose(file);
}

/* The weights are looked for in the current folder, and then beside this source file. */
static void readWeights(void) {
  char path[sizeof __FILE__ + sizeof "c_loop.weights.bin"] = "c_loop.weights.bin";
  const char *slash = strrchr(__FILE__, '/');
  FILE *file = fopen(path, "rb");
  if (file) fclose(file);
  else if (slash) sprintf(path, "%.*sc_loop.weights.bin", (int)(sizeof __FILE__ - strlen(slash)), __FILE__);
  readFile(path, constantWeight, C_LOOP_CONSTANT_MEM_SIZE);
}

int main(int argc, char **argv) {
  if (argc > 3) {
    fprintf(stderr, "%s takes at most one file for each input, and has 2\n", argv[0]);
    return 2;
  }
  constantWeight = allocateAligned(C_LOOP_CONSTANT_MEM_SIZE);
  activationMemory = allocateAligned(C_LOOP_ACTIVATIONS_MEM_SIZE);
  readWeights();

  /* Each dynamic size is 1 here. */
  static GlowTensor inputTensors[2] = {
    {NULL, 1, {9}},
    {NULL, 0, {0}},
  };
  inputTensors[C_LOOP_x].data = allocateAligned(36);
  if (argc > 1) readFile(argv[1], inputTensors[C_LOOP_x].data, 36);
  inputTensors[C_LOOP_count].data = allocateAligned(8);
  if (argc > 2) readFile(argv[2], inputTensors[C_LOOP_count].data, 8);
  GlowTensor outputTensors[2];
  const char *errorText;
  int exitStatus = c_loop_run(constantWeight, activationMemory, inputTensors, outputTensors, &errorText);
  if (exitStatus != GLOW_SUCCESS) {
    fprintf(stderr, "the model did not run: %s\n", errorText);
    return 1;
  }
  SHOW("y", float, outputTensors[C_LOOP_y].data, outputTensors[C_LOOP_y].sizes[0]);
  c_loop_free(outputTensors[C_LOOP_y].data);
  SHOW("steps", float, outputTensors[C_LOOP_steps].data, outputTensors[C_LOOP_steps].sizes[0] * outputTensors[C_LOOP_steps].sizes[1]);
  c_loop_free(outputTensors[C_LOOP_steps].data);
  return 0;
}
