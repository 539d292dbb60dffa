"""C++, Rust, Go, node, Java, and code that a program generates."""

import glob
import os
import pathlib
import shutil

import pytest

from harness import OWN_PIDS, WORKLOADS, build

GO_COMPILERS = sorted({os.path.realpath(path) for path in ("/usr/bin/go", shutil.which("go"))})
PRIVATE_TMP = 'exec 3<"$1" && shift && mount -t tmpfs none /tmp && cd /tmp && exec /dev/fd/3 "$@"'


def hot_line(source):
    lines = (WORKLOADS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if "the hot line" in line)


def leaf_lines(profile, function):
    leaves = [sample.locations[0].lines[0] for sample in profile.samples]
    return {(os.path.basename(f.file), line) for f, line in leaves if f.name == function}


@pytest.fixture(autouse=True)
def remove_perf_maps_of_the_workloads(recording):
    yield
    for pid in {sample.labels["pid"] for sample in recording.profile.samples}:
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_names_and_inlined_calls(recording, compiler):
    recording.run("--", build("names.cc", "-g", compiler=compiler))
    recording.stacks().user_mode().expect(
        r"_start;.*;main;shop::Basket<int>::weigh;(shop::)?outer_step;(shop::)?inner_step", 0.9
    )
    raw = {f.system_name for f in recording.profile.functions if f.name.endswith("<int>::weigh")}
    assert raw == {"_ZN4shop6BasketIiE5weighEi"}


def test_rust_names(recording):
    recording.run("--symbols", "names", "--", build("work.rs", compiler="rustc"), 400)
    recording.stacks().user_halves().expect(r"_start;.*;work::main;work::engine::churn(;.*)?", 0.95)
    recording.stacks().expect_whole()


def test_stripped_rust_is_whole(recording):
    recording.run("--", build("work.rs", "-Cstrip=symbols", compiler="rustc"), 400)
    recording.stacks().expect_whole()
    assert "work lacks names" in recording.summary


@pytest.mark.parametrize(
    "go, flags",
    [(go, flags) for go in GO_COMPILERS for flags in ((), ("-ldflags=-s -w",))]
    # Only once, since it compiles the standard library anew.
    + [(GO_COMPILERS[-1], ("-buildmode=pie", "-ldflags=-s -w"))],
)
def test_go(recording, go, flags):
    stacks = recording.run("--", build("go", *flags, compiler=go), 700).stacks()
    stacks.expect_whole()
    stacks.user_mode().having(r"main\.mix$").expect(
        r"runtime\.goexit;main\.main\.\w+;main\.job;main\.compute;main\.mix", share=1
    )
    stacks.having(r"json\.Marshal").expect(r"runtime\.goexit;.*;main\.job(;main\.allocate){101};.*")
    assert leaf_lines(recording.profile, "main.mix") == {("main.go", hot_line("go/main.go"))}


@pytest.mark.parametrize("go", GO_COMPILERS)
def test_cgo_in_both_directions(recording, go):
    stacks = recording.run("--symbols", "names", "--", build("cgo", compiler=go)).stacks()
    into_c = r"runtime\.goexit;runtime\.main;main\.main;main\.callC;.*;runtime\.asmcgocall;.*in_c"
    stacks.having("c_leaf$").expect(into_c + ";c_leaf")
    stacks.having("goLeaf$").expect(into_c + r";in_go_again;crosscall2;.*;main\.goLeaf")
    stacks.expect_whole()


@pytest.mark.parametrize("channel", ["map", "dump"])
@pytest.mark.parametrize(
    "prefix", [[], [*OWN_PIDS, "sh", "-c", PRIVATE_TMP, "sh"]], ids=["plain", "contained"]
)
def test_generated_code_between_cfi_frames(recording, channel, prefix):
    recording.run("--", *prefix, build("jit.c"), channel, "first version", "second version")
    stacks = recording.stacks().having("called_back$")
    stacks.expect("_start;.*;main;enter_generated;(first|second) version;called_back", share=1)
    for version in "first", "second":
        assert stacks.having(version).total > stacks.total / 4


def test_node(recording):
    recording.run(
        "--",
        "node",
        "--perf-basic-prof",
        "--interpreted-frames-native-stack",
        WORKLOADS / "work.js",
        1500,
    )
    recording.stacks().expect_whole(0.95)
    recording.stacks().having("fibonacci[^;]*$").expect(r"_start;.*;[^;]*drive [^;]*;.*", 0.95)


def test_node_jitdump(recording):
    recording.run("--", "node", "--perf-prof", WORKLOADS / "work.js", 1000)
    assert glob.glob(f"{recording.folder}/jit-*.dump")
    recording.stacks().having("fibonacci[^;]*$").expect_whole(0.95)


def test_node_without_its_flag_is_whole_and_the_summary_names_it(recording):
    recording.run("--", "node", WORKLOADS / "work.js", 1000).stacks().expect_whole(0.95)
    assert "--perf-basic-prof" in recording.summary


def test_java(recording):
    classes = build("Work.java", compiler="javac").parent
    recording.run(
        "--symbols",
        "names",
        "--",
        "java",
        "-XX:+PreserveFramePointer",
        "-cp",
        classes,
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DumpPerfMapAtExit",
        "Work",
        2500,
    )
    recording.stacks().expect_whole(0.95)
    recording.stacks().having(r"Work\.fibonacci[^;]*$").expect(r".*;JavaMain;.*", 0.95)


def test_java_without_its_flags_is_told_them(recording):
    classes = build("Work.java", compiler="javac").parent
    recording.run("--symbols", "names", "--", "java", "-cp", classes, "Work", 1000)
    assert "-XX:+PreserveFramePointer" in recording.summary
    assert "Compiler.perfmap" in recording.summary
