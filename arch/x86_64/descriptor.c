/* x86_64, and the 32-bit programs that it runs. */
#include "arch/decoders.h"

#include <elf.h>

/* struct sigcontext: r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp. */
static const uint8_t signal_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};

static const struct signal_frame signal_frames[] = {
    /* mov $15, %rax; syscall */
    {{0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, 9, 7, 168, 40, 16, signal_order},
    {},
};

const struct arch arch_x86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .sp = 7,
    .link_register = 16,
    .link_column = 16,
    .calls_push = true,
    .preserved = REGISTER_BIT(3) | REGISTER_RANGE(6, 7) | REGISTER_RANGE(12, 15),
    .chain = {.frame_register = 6,
              .return_address_at = 8,
              .tells_sp = true,
              .sp_at = 16,
              .compiler_flag = "-fno-omit-frame-pointer"},
    .signal_frames = signal_frames,
    .go_chain = GO_CHAIN_BELOW_RETURN_ADDRESS,
    .plt_header_size = 16,
    .plt_entry_size = 16,
    .decode = decode_x86_64,
    .compat = &arch_i386,
};

/* struct sigcontext_32: edi, esi, ebp, esp, ebx, edx, ecx, eax. */
static const uint8_t signal_order_32[] = {7, 6, 5, 4, 3, 2, 1, 0};

static const struct signal_frame signal_frames_32[] = {
    /* pop %eax; mov $119, %eax; int $0x80 */
    {{0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80}, 8, 0, 60, 20, 8, signal_order_32},
    /* mov $173, %eax; int $0x80 */
    {{0xb8, 0xad, 0, 0, 0, 0xcd, 0x80}, 7, 5, 216, 176, 8, signal_order_32},
    {},
};

const struct arch arch_i386 = {
    .name = "i386",
    .elf_machine = EM_386,
    .word_size = 4,
    .sp = 4,
    .link_register = 8,
    .link_column = 8,
    .calls_push = true,
    .preserved = REGISTER_RANGE(3, 7),
    .chain = {.frame_register = 5,
              .return_address_at = 4,
              .tells_sp = true,
              .sp_at = 8,
              .compiler_flag = "-fno-omit-frame-pointer"},
    .signal_frames = signal_frames_32,
    .plt_header_size = 16,
    .plt_entry_size = 16,
    .decode = decode_i386,
};
