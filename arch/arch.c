#include "arch/arch.h"

#include "base/alloc.h"

static const struct arch *const known[] = {
    &arch_x86_64, &arch_i386, &arch_arm64, &arch_s390x, &arch_sparc64, &arch_ppc64le, &arch_riscv64,
};

const struct arch *arch_host(void)
{
    return &HOST_ARCH;
}

const struct arch *arch_for_elf(unsigned machine, unsigned word_size, bool big_endian)
{
    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        if (known[i]->elf_machine == machine && known[i]->word_size == word_size &&
            known[i]->big_endian == big_endian)
            return known[i];
    return NULL;
}
