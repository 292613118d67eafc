/* Times a bundle called `model`. For each line on standard input it prints the median time of a round, in seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "model.h"

#define MAX_RUNS 100000

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int compare(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static uint8_t *read_file(const char *path, size_t bytes) {
  uint8_t *data = aligned_alloc(MODEL_MEM_ALIGN, bytes);
  FILE *file = fopen(path, "rb");
  if (!file || fread(data, 1, bytes, file) != bytes) exit(1);
  fclose(file);
  return data;
}

int main(void) {
  static double times[MAX_RUNS];
  uint8_t *weights = read_file("bundle/model.weights.bin", MODEL_CONSTANT_MEM_SIZE);
  uint8_t *variables = read_file("mutable.bin", MODEL_MUTABLE_MEM_SIZE);
  uint8_t *activations = aligned_alloc(MODEL_MEM_ALIGN, MODEL_ACTIVATIONS_MEM_SIZE);
  for (double seconds; scanf("%lf", &seconds) == 1; fflush(stdout)) {
    int count = 0;
    for (double deadline = now() + seconds; count < 3 || (count < MAX_RUNS && now() < deadline); count++) {
      double start = now();
      if (model(weights, variables, activations) != GLOW_SUCCESS) return 1;
      times[count] = now() - start;
    }
    /* The first run warms the caches. */
    qsort(times + 1, count - 1, sizeof *times, compare);
    printf("%.9f\n", times[(count + 1) / 2]);
  }
  FILE *file = fopen("mutable.bin", "wb");
  return !file || fwrite(variables, MODEL_MUTABLE_MEM_SIZE, 1, file) != 1 || fclose(file);
}
