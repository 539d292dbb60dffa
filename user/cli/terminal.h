/* The terminal as a full screen with single keys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum key {
    KEY_NONE = -1,
    KEY_UP = 256,
    KEY_DOWN,
    KEY_ESCAPE
};

struct terminal_size {
    size_t rows, columns;
};

/* It is restored by terminal_leave(), and also on a crash and while suspended. */
void terminal_enter(void);
void terminal_leave(void);
struct terminal_size terminal_size(void);
int terminal_read_key(void);

/* One row, cut to the width. `style` is an SGR code, or 0. */
void terminal_print(size_t row, int style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
