/* An example that calls c_random once. Copy it out of this folder to change it.
 *
 * With a C compiler for x86_64-unknown-linux-gnu:
 *   cc main.c c_random.o -lm -o ../c_random_example
 *   ../c_random_example
 * An input's file holds its raw elements. Without one, the input is all zeros.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "c_random.h"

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

static uint8_t *constantWeight, *mutableWeight, *activationMemory;

/* Zeroed memory that lasts as long as the program. */
static uint8_t *allocateAligned(size_t bytes) {
  uint8_t *memory = (uint8_t *)calloc(1, bytes + C_RANDOM_MEM_ALIGN);
  if (!memory) {
    fprintf(stderr, "out of memory\n");
    exit(1);
  }
  return memory + -(uintptr_t)memory % C_RANDOM_MEM_ALIGN;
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
  char path[sizeof __FILE__ + sizeof "c_random.weights.bin"] = "c_random.weights.bin";
  const char *slash = strrchr(__FILE__, '/');
  FILE *file = fopen(path, "rb");
  if (file) fclose(file);
  else if (slash) sprintf(path, "%.*sc_random.weights.bin", (int)(sizeof __FILE__ - strlen(slash)), __FILE__);
  readFile(path, constantWeight, C_RANDOM_CONSTANT_MEM_SIZE);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    fprintf(stderr, "%s takes at most one file for each input, and has 0\n", argv[0]);
    return 2;
  }
  constantWeight = allocateAligned(C_RANDOM_CONSTANT_MEM_SIZE);
  mutableWeight = allocateAligned(C_RANDOM_MUTABLE_MEM_SIZE);
  activationMemory = allocateAligned(C_RANDOM_ACTIVATIONS_MEM_SIZE);
  readWeights();

  int exitStatus = c_random(constantWeight, mutableWeight, activationMemory);
  if (exitStatus != GLOW_SUCCESS) {
    fprintf(stderr, "the model did not run: %s\n", exitStatus == GLOW_UNSUPPORTED_CPU ? "wrong CPU" : "a check failed");
    return 1;
  }
  SHOW("seeded", float, GLOW_GET_ADDR(mutableWeight, C_RANDOM_seeded), 2000);
  SHOW("unseeded", float, GLOW_GET_ADDR(mutableWeight, C_RANDOM_unseeded), 2000);
  return 0;
}
