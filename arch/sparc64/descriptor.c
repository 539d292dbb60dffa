#include "arch/decoders.h"

#include <elf.h>

#define BIAS 2047

static const struct signal_frame signal_frames[] = {
    /* mov 101, %g1; ta 0x6d. struct pt_regs follows a 192-byte frame and the siginfo. */
    {{0x82, 0x10, 0x20, 0x65, 0x91, 0xd0, 0x20, 0x6d}, 8, 4, 456, 320, 16, NULL},
    {},
};

const struct arch arch_sparc64 = {
    .name = "sparc64",
    .elf_machine = EM_SPARCV9,
    .word_size = 8,
    .big_endian = true,
    .sp = 14,
    .link_register = 15,
    .link_column = 15,
    .window_registers = REGISTER_RANGE(16, 31), /* %l0 to %i7 */
    .stack_bias = BIAS,
    .cfa_to_sp = -BIAS,
    .resumes_after = 8, /* a return address is that of the call, which has a delay slot */
    .chain = {.frame_register = 14,
              .caller_at = BIAS + 112,
              .return_address_at = BIAS + 120,
              .is_mandatory = true},
    .signal_frames = signal_frames,
    .plt_header_size = 128,
    .plt_entry_size = 32,
    .defers_user_half = true,
    .decode = decode_sparc64,
};
