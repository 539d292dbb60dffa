#include "arch/decoders.h"

#include <elf.h>

static const struct signal_frame signal_frames[] = {
    /* mov x8, #139; svc #0. The vDSO has no CFI for it (kernel commit 87676cfca141). */
    {{0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, 8, 4, 568, 312, 32, NULL},
    {},
};

/* The width of a signature depends on the kernel's address size, so ask the CPU to strip one. */
static uint64_t signature_mask(void)
{
    const uint64_t user_address = UINT64_C(0x007fffffffffffff);
    uint64_t stripped = user_address;
#ifdef __aarch64__
    /* xpaclri, which does nothing on a CPU without pointer authentication */
    __asm__("mov x30, %0; hint #7; mov %0, x30" : "+r"(stripped) : : "x30");
#endif
    return user_address ^ stripped;
}

const struct arch arch_arm64 = {
    .name = "arm64",
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .sp = 31,
    .link_register = 30,
    .link_column = 30,
    .preserved = REGISTER_RANGE(19, 29),
    /* A frame record may lie anywhere in its frame, so it does not tell the caller's sp. */
    .chain = {.frame_register = 29,
              .return_address_at = 8,
              .compiler_flag = "-fno-omit-frame-pointer"},
    .signal_frames = signal_frames,
    .go_chain = GO_CHAIN_BELOW_RETURN_ADDRESS,
    .go_system_sp_at = 16,
    .plt_header_size = 32,
    .plt_entry_size = 16,
    .plt_header_frame = 16,
    .decode = decode_arm64,
    .signature_mask = signature_mask,
};
