/* Start-up code and semihosting. On a real board, the vendor's own start-up code takes its place. */
#include "board.h"

#include <stdint.h>
#include <string.h>

enum { SYS_OPEN = 0x01, SYS_WRITE0 = 0x04, SYS_WRITE = 0x05, SYS_READ = 0x06, SYS_EXIT_EXTENDED = 0x20 };
enum { MODE_READ = 1, MODE_WRITE = 5, APPLICATION_EXIT = 0x20026 };

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)
#define FLOAT_UNIT_ENABLED (0xFu << 20)

extern uint8_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
int main(void);

static int ask_host(int operation, const void *arguments) {
  register int r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static void stop(int status) {
  ask_host(SYS_EXIT_EXTENDED, (int[]){APPLICATION_EXIT, status});
  for (;;) {}
}

void board_print(const char *text) { ask_host(SYS_WRITE0, text); }

void board_print_number(unsigned number) {
  if (number >= 10) board_print_number(number / 10);
  board_print((char[]){(char)('0' + number % 10), 0});
}

int board_open(const char *path, int for_writing) {
  return ask_host(SYS_OPEN, (uintptr_t[]){(uintptr_t)path, for_writing ? MODE_WRITE : MODE_READ, strlen(path)});
}

int board_read(int file, void *data, size_t bytes) {
  return ask_host(SYS_READ, (uintptr_t[]){file, (uintptr_t)data, bytes}) == 0;
}

int board_write(int file, const void *data, size_t bytes) {
  return ask_host(SYS_WRITE, (uintptr_t[]){file, (uintptr_t)data, bytes}) == 0;
}

void reset(void) {
#ifdef __ARM_FP
  /* The floating-point unit is off after a reset, and the model's first float instruction would fault. */
  COPROCESSOR_ACCESS |= FLOAT_UNIT_ENABLED;
  __asm__ volatile("dsb; isb");
#endif
  memcpy(data_start, data_in_flash, data_end - data_start);
  memset(bss_start, 0, bss_end - bss_start);
  stop(main());
}

static void fault(void) {
  board_print("the processor faulted\n");
  stop(70);
}

__attribute__((section(".vectors"), used)) static void *const vectors[] = {stack_top, reset, fault, fault};
