/* Classifies the digits in the host's file digits.bin, one at a time. Each is a label byte and 28 x 28 floats. */
#include "board.h"
#include "mnist.h"

enum { PIXELS = 28 * 28, CLASSES = 10 };

/* Being const keeps the weights in flash. */
GLOW_MEM_ALIGN(MNIST_MEM_ALIGN) static const uint8_t constantWeight[MNIST_CONSTANT_MEM_SIZE] = {
#include "mnist.weights.txt"
};
GLOW_MEM_ALIGN(MNIST_MEM_ALIGN) static uint8_t mutableWeight[MNIST_MUTABLE_MEM_SIZE];
GLOW_MEM_ALIGN(MNIST_MEM_ALIGN) static uint8_t activations[MNIST_ACTIVATIONS_MEM_SIZE];

int main(void) {
  float *image = (float *)GLOW_GET_ADDR(mutableWeight, MNIST_images);
  const float *scores = (const float *)GLOW_GET_ADDR(mutableWeight, MNIST_scores);
  int file = board_open("digits.bin", 0);
  unsigned total = 0, correct = 0;
  uint8_t label;
  while (board_read(file, &label, 1) && board_read(file, image, PIXELS * sizeof *image)) {
    if (mnist((uint8_t *)constantWeight, mutableWeight, activations) != GLOW_SUCCESS) return 1;
    int best = 0;
    for (int digit = 1; digit < CLASSES; digit++) {
      if (scores[digit] > scores[best]) best = digit;
    }
    total++;
    correct += best == label;
  }
  board_print_number(correct);
  board_print(" of ");
  board_print_number(total);
  board_print(" digits are right\n");
  return total == 0;
}
