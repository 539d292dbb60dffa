#include "arch/decoders.h"

#include <elf.h>

static const struct signal_frame signal_frames[] = {
    {{0x0a, 0x77}, 2, 0, 184, 192, 16, NULL}, /* svc sigreturn */
    {{0x0a, 0xad}, 2, 0, 344, 352, 16, NULL}, /* svc rt_sigreturn */
    {},
};

const struct arch arch_s390x = {
    .name = "s390x",
    .elf_machine = EM_S390,
    .word_size = 8,
    .big_endian = true,
    .sp = 15,
    .link_register = 14,
    .link_column = 14,
    /* Not r15: a leaf may park it in a floating-point register, and the CFA tells it anyway. */
    .preserved = REGISTER_RANGE(6, 13),
    .cfa_to_sp = -160,
    .saved_sp_at = -40,
    .chain = {.frame_register = 15,
              .return_address_at = 112,
              .return_address_in_caller = true,
              .compiler_flag = "-mbackchain"},
    .signal_frames = signal_frames,
    .go_system_sp_at = 8,
    .plt_header_size = 32,
    .plt_entry_size = 32,
    .hardware_event_refusal =
        "the sampling facility reports past samples in batches, so no stack belongs to them",
    .decode = decode_s390x,
};
