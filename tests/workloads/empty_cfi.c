/* Assembly that has an FDE but says nothing of its frame, which holds a stale return address. */
#include "work.h"

__asm__(".globl undescribed; .type undescribed, @function\n"
        "undescribed: .cfi_startproc\n"
        "    push %rdi\n"
        "    mov $1000000, %ecx\n"
        "1:  dec %ecx; jnz 1b\n"
        "    pop %rdi; ret\n"
        ".cfi_endproc; .size undescribed, . - undescribed");
void undescribed(void *stale);

static FRAME void *return_address(void)
{
    return __builtin_return_address(0);
}

static FRAME void *bystander(void)
{
    return return_address();
}

FRAME int main(void)
{
    FOR_MS(200)
    undescribed(bystander());
    return 0;
}
