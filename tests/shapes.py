"""The true callers of each shape in workloads/shapes.c, as patterns."""

OWN = (
    r"(?:main|shape_\w+|burn|\w+_leaf|middle|\w+_parts?|recurse|compare|worker|handler|"
    r"interrupted|never_returns|ends_in_call|wide_frame|heavy|coroutine|cpu_ms)(?:;|$)"
)
# A frame of the C library, the loader or the vDSO. Their names differ between systems.
FOREIGN = rf"(?!{OWN}|\[incomplete)[^;]+"
START = rf"(?:{FOREIGN};){{1,4}}"
INTO_LIBRARY = rf"(?:;{FOREIGN})*"


def calls(*frames):
    """The sample may be in any of these, each called by the one before."""
    return frames[0] + (f"(?:;{calls(*frames[1:])})?" if frames[1:] else "")


def recursion(name, depth):
    return rf"(?:(?:;{name}){{0,{depth}}}|(?:;{name}){{{depth}}};burn)"


# The signal comes in the loop that waits for it or, on a slow machine, before that.
SIGNAL = rf"(?:;interrupted|{INTO_LIBRARY})(?:;{FOREIGN}(?:;handler(?:;burn)?)?)?"
BELOW_SHAPE = {
    "leaves": "(?:;middle(?:;tiny_leaf|;framed_leaf)?)?",
    "split": "(?:;(?:three_parts|one_part)(?:;burn)?)?",
    "recursion": recursion("recurse", 50),
    "deep": recursion("recurse", 2500),
    "callback": rf"(?:(?:;{FOREIGN})+(?:;compare)?)?",
    "threads": INTO_LIBRARY,
    "signal": SIGNAL,
    "altstack": SIGNAL,
    "syscalls": INTO_LIBRARY,
    "vdso": INTO_LIBRARY,
    "vfork": rf"(?:;burn|{INTO_LIBRARY})",
    "lastcall": rf"(?:;ends_in_call(?:;never_returns(?:;burn|{INTO_LIBRARY}))?|{INTO_LIBRARY})",
    "wide": "(?:;wide_frame(?:;burn)?)?",
    "beyond": recursion("heavy", 100),
    "abyss": recursion("heavy", 1050),
    "coroutine": INTO_LIBRARY,
}
# What must be seen for a shape to count as tested.
EVIDENCE = {
    "leaves": "middle;(tiny|framed)_leaf$",
    "split": "one_part;burn$",
    "recursion": "recurse;burn$",
    "deep": "recurse;burn$",
    "callback": "shape_callback;.*;compare$",
    "threads": "worker;burn$",
    "signal": "shape_signal;interrupted;[^;]+;handler;burn$",
    "altstack": "shape_altstack;interrupted;[^;]+;handler;burn$",
    "syscalls": "shape_syscalls;syscall",
    "vdso": "shape_vdso;[^;]*clock_gettime",
    "vfork": "shape_vfork;burn$",
    "lastcall": "ends_in_call;never_returns;burn$",
    "wide": "wide_frame;burn$",
    "beyond": "heavy;burn$",
    "abyss": "heavy;burn$",
    "coroutine": "coroutine;burn$",
}


def pattern(shapes):
    """Every stack that a run of these shapes can have, start-up and exit included."""
    under_main = "|".join(f";shape_{shape}{BELOW_SHAPE[shape]}" for shape in shapes)
    return (
        rf"{START}main(?:{under_main}|(?:;cpu_ms)?{INTO_LIBRARY})"
        rf"|{START}{calls('(?:worker|coroutine)', 'burn')}|{FOREIGN}{INTO_LIBRARY}"
    )


def expect_exact(stacks, shapes, least=5, share=0.99):
    stacks.user_mode().expect(pattern(shapes), share)
    for shape in shapes:
        seen = stacks.user_halves().having(EVIDENCE[shape]).lacking(r"^\[incomplete")
        assert seen.total >= least, f"too little of {shape}:{stacks.having('shape_' + shape)}"
