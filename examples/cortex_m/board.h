/* The little that a program needs of QEMU's mps2-an386 board. It reaches the host by semihosting, with no heap. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>

void board_print(const char *text);
void board_print_number(unsigned number);

/* Files on the host. Opening gives -1 if it fails, and the other two say whether all the bytes were moved. */
int board_open(const char *path, int for_writing);
int board_read(int file, void *data, size_t bytes);
int board_write(int file, const void *data, size_t bytes);

#endif
