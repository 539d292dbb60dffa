#include "arch/decoders.h"

#include <elf.h>

static const struct signal_frame signal_frames[] = {
    /* li a7, 139; ecall. The vDSO's CFI for it tells no register. The pc is saved in x0's place. */
    {{0x93, 0x08, 0xb0, 0x08, 0x73, 0, 0, 0}, 8, 4, 304, 304, 32, NULL},
    {},
};

const struct arch arch_riscv64 = {
    .name = "riscv64",
    .elf_machine = EM_RISCV,
    .word_size = 8,
    .sp = 2,
    .link_register = 1,
    .link_column = 1,
    .preserved = REGISTER_RANGE(8, 9) | REGISTER_RANGE(18, 27),
    .chain = {.frame_register = 8,
              .caller_at = -16,
              .return_address_at = -8,
              .tells_sp = true,
              .compiler_flag = "-fno-omit-frame-pointer"},
    .signal_frames = signal_frames,
    .go_system_sp_at = 8,
    .plt_header_size = 32,
    .plt_entry_size = 16,
    .decode = decode_riscv64,
};
