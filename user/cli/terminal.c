#include "cli/terminal.h"

#include "base/alloc.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

/* The other screen, no cursor, and no wrapping: that also cuts rows of wide characters. */
#define ENTER "\033[?1049h\033[?25l\033[?7l\033[2J"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static struct termios original;
static const int leaving_signals[] = {SIGTSTP, SIGQUIT, SIGSEGV, SIGABRT};

static void switch_screen(const struct termios *modes, const char *codes)
{
    tcsetattr(STDIN_FILENO, TCSANOW, modes);
    if (write(STDOUT_FILENO, codes, strlen(codes)) < 0)
        return;
}

static void take_over(void)
{
    struct termios modes = original;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
    switch_screen(&modes, ENTER);
}

static void leave_for_signal(int number)
{
    switch_screen(&original, LEAVE);
    if (number != SIGTSTP)
        signal(number, SIG_DFL);
    raise(number == SIGTSTP ? SIGSTOP : number);
    if (number == SIGTSTP)
        take_over();
}

void terminal_enter(void)
{
    tcgetattr(STDIN_FILENO, &original);
    for (size_t i = 0; i < ARRAY_SIZE(leaving_signals); i++)
        signal(leaving_signals[i], leave_for_signal);
    take_over();
}

void terminal_leave(void)
{
    fflush(stdout);
    for (size_t i = 0; i < ARRAY_SIZE(leaving_signals); i++)
        signal(leaving_signals[i], SIG_DFL);
    switch_screen(&original, LEAVE);
}

struct terminal_size terminal_size(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct terminal_size){size.ws_row ? size.ws_row : 24, size.ws_col ? size.ws_col : 80};
}

int terminal_read_key(void)
{
    unsigned char keys[2];
    if (read(STDIN_FILENO, keys, 1) != 1)
        return KEY_NONE;
    if (keys[0] != '\033')
        return keys[0];
    if (read(STDIN_FILENO, keys, 2) != 2)
        return KEY_ESCAPE;
    return keys[1] == 'A' ? KEY_UP : keys[1] == 'B' ? KEY_DOWN : 0;
}

void terminal_print(size_t row, int style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    size_t columns = terminal_size().columns, length = 0;
    for (; text[length] && (columns || (text[length] & 0xc0) == 0x80); length++)
        columns -= (text[length] & 0xc0) != 0x80;
    printf("\033[%zuH\033[%dm%.*s%*s\033[0m", row + 1, style, (int)length, text, (int)columns, "");
}
