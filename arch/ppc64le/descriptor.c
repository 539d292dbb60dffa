#include "arch/decoders.h"

#include <elf.h>

/* The vDSO's CFI describes the signal frame in full. */
static const struct signal_frame signal_frames[] = {{}};

const struct arch arch_ppc64le = {
    .name = "ppc64le",
    .elf_machine = EM_PPC64,
    .word_size = 8,
    .sp = 1,
    .link_register = EXTRA_REGISTER,
    .link_column = 65,
    .preserved = REGISTER_RANGE(14, 31),
    .chain = {.frame_register = 1,
              .return_address_at = 16,
              .return_address_in_caller = true,
              .is_mandatory = true},
    .signal_frames = signal_frames,
    .go_system_sp_at = 32,
    .decode = decode_ppc64le,
};
