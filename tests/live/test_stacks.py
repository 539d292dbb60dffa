"""Each kind of stack has exactly its known callers."""

import pytest

import shapes
from harness import CHAIN, NO_CHAIN, build

COMMON = [
    "leaves",
    "recursion",
    "callback",
    "threads",
    "signal",
    "altstack",
    "syscalls",
    "vdso",
    "lastcall",
    "wide",
]


def profile_shapes(recording, program, names, *options, milliseconds=120):
    return recording.run(
        "--symbols", "names", *options, "--", program, milliseconds, *names
    ).stacks()


@pytest.mark.parametrize("shape", COMMON + ["deep", "coroutine"])
def test_shape_without_frame_pointers(recording, shape):
    stacks = profile_shapes(recording, build("shapes.c", *NO_CHAIN), [shape], milliseconds=250)
    shapes.expect_exact(stacks, [shape])
    stacks.user_halves().expect(shapes.pattern([shape]))


def test_assembly_with_empty_cfi(recording):
    stacks = recording.run("--", build("empty_cfi.c")).stacks().having("undescribed$")
    stacks.expect(shapes.START + "main;undescribed", share=1, least=100)


def test_vfork_parent_and_child(recording):
    stacks = profile_shapes(recording, build("shapes.c", *NO_CHAIN), ["vfork"], milliseconds=30)
    stacks.user_halves().expect(shapes.pattern(["vfork"]))
    assert stacks.having("main;shape_vfork;burn$").total > 20


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-O0"),
        ("gcc", "-static"),
        ("gcc", "-static-pie"),
        ("gcc", "-no-pie -fno-pie"),
        ("gcc", "-fuse-ld=gold"),
        ("clang", "-fuse-ld=lld"),
        ("gcc", "-m32"),
        ("gcc", "-m32 -static"),
        ("gcc", "-Wl,--no-eh-frame-hdr"),
        ("gcc", "-g -fno-asynchronous-unwind-tables"),
        ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
        ("musl-gcc", "-pie"),
        ("musl-gcc", "-static"),
    ],
)
def test_layout(recording, compiler, flags):
    # gcc-multilib would give the kernel's headers to -m32, but it conflicts with cross compilers.
    headers = ["-idirafter/usr/include/x86_64-linux-gnu"] if "-m32" in flags else []
    program = build("shapes.c", *flags.split(), *headers, compiler=compiler)
    shapes.expect_exact(profile_shapes(recording, program, COMMON, milliseconds=60), COMMON, 3)


@pytest.mark.parametrize("mode", ["fp", "dwarf"])
def test_prologues_and_epilogues_keep_their_caller(recording, mode):
    names = ["leaves", "recursion", "threads", "deep"]
    stacks = profile_shapes(recording, build("shapes.c", *CHAIN), names, "--unwind", mode)
    shapes.expect_exact(stacks, names)


def test_frame_chain_mode_marks_code_without_a_chain(recording):
    stacks = profile_shapes(recording, build("shapes.c"), ["deep"], "--unwind", "fp")
    stacks.having("burn$").expect(r"\[incomplete: no frame chain\](;recurse)+;burn", share=1)
    assert "-fno-omit-frame-pointer" in recording.summary


def test_stack_beyond_the_bound_goes_on_by_the_chain(recording):
    stacks = profile_shapes(recording, build("shapes.c", *CHAIN), ["beyond", "abyss"])
    shapes.expect_exact(stacks, ["beyond", "abyss"])


def test_stack_beyond_the_bound_is_marked_without_a_chain(recording):
    stacks = profile_shapes(recording, build("shapes.c"), ["beyond"], "--plain-copy")
    stacks.having("burn$").expect(r"\[incomplete: deeper than the copy\](;heavy)+;burn", share=1)
    assert "raise --stack-size" in recording.summary
    stacks = profile_shapes(recording, build("shapes.c"), ["beyond"], "--stack-size", "1M")
    shapes.expect_exact(stacks, ["beyond"])


def test_kernel_frames_stand_on_the_user_stack(recording):
    stacks = profile_shapes(recording, build("shapes.c"), ["syscalls"], milliseconds=400)
    stacks.having("getppid").expect(
        r".*;main;shape_syscalls;syscall;entry_SYSCALL\w*_\[k\];do_syscall_64_\[k\](;[^;]+_\[k\])+",
        least=3,
    )


def test_plt_entries_are_named_and_unwound(recording):
    stacks = profile_shapes(recording, build("shapes.c"), ["vdso"], "-F", "9999", milliseconds=900)
    stacks.user_mode().having("shape_vdso.*@plt|@plt;").expect(
        r"_start;.*;main;shape_vdso;clock_gettime@plt", share=1, least=1
    )
