/* Teaches BPF the frames of large stacks, so that it can step over them instead of copying. */
#pragma once

#include "unwind/unwind.h"

#include "bpf/shortcut.h"

/* `table` has SHORTCUT_SETS sets, and BPF may be reading it. */
void shortcuts_teach(struct shortcut_set *table, const struct arch *arch,
                     const struct sample_record *record, const struct unwound *unwound);
