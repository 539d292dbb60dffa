/* The part of the kernel's BTF that the BPF programs need. */
#pragma once

#include <bpf/btf.h>

/*
 * Writes the kernel's structs that have a namesake in `ours` to `output`, as BTF. libbpf would
 * search all of the kernel's types for each name, which is most of what a short recording costs.
 */
bool kernel_types_extract(const struct btf *ours, int output);
