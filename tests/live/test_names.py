"""Where names and lines come from."""

import lzma
import os
import re
import socket

import pytest

from harness import OWN_PIDS, ROOT, build, build_id, copy, run

INLINED = r"_start;.*;main;shop::Basket<int>::weigh;outer_step;inner_step"


def expect_inlined_calls(recording):
    recording.stacks().user_mode().expect(INLINED, 0.9)
    files = {f.file for f in recording.profile.functions if f.name == "inner_step"}
    assert files == {str(ROOT / "tests/workloads/names.cc")}


def split_off(folder, *flags):
    """A stripped program, and its debug file."""
    program = copy(build("names.cc", "-g", *flags, compiler="g++"), folder)
    run("objcopy", "--only-keep-debug", program, folder / "names.debug")
    run("strip", program)
    return program, folder / "names.debug"


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", "-gdwarf-4 -gsplit-dwarf"),
        ("g++", "-gdwarf-5 -gsplit-dwarf"),
        ("clang++", "-g -gsplit-dwarf"),
    ],
)
def test_split_dwarf(recording, compiler, flags):
    recording.run("--", build("names.cc", *flags.split(), compiler=compiler))
    recording.stacks().user_mode().expect(
        r"_start;.*;main;shop::Basket<int>::weigh;(shop::)?outer_step;(shop::)?inner_step", 0.9
    )


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(recording, tmp_path, method):
    program = copy(build("names.cc", "-g", compiler="g++"), tmp_path)
    run("objcopy", f"--compress-debug-sections={method}", program)
    expect_inlined_calls(recording.run("--", program))


def test_dwz(recording, tmp_path):
    twins = [copy(build("names.cc", "-g", compiler="g++"), tmp_path, name) for name in "ab"]
    run("dwz", "-m", "shared.debug", "-M", "shared.debug", *twins, cwd=tmp_path)
    expect_inlined_calls(recording.run("--", twins[0]))


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_debug_link(recording, tmp_path, flags):
    program, debug = split_off(tmp_path, *flags)
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    expect_inlined_calls(recording.run("--", program))
    run("objcopy", "--only-keep-debug", build("shapes.c", "-g", *flags), debug)
    assert recording.run("--", program).stacks().having("weigh|shape_|burn").total == 0


def test_debug_file_by_build_id_in_the_target_s_own_root(recording, tmp_path):
    program, debug = split_off(tmp_path)
    name = build_id(program)
    (tmp_path / "debug/.build-id" / name[:2]).mkdir(parents=True)
    debug.rename(tmp_path / "debug/.build-id" / name[:2] / f"{name[2:]}.debug")
    expect_inlined_calls(
        recording.run(
            "--", "unshare", "--mount", "sh", "-c", "mount --bind debug /usr/lib/debug && ./names"
        )
    )


def test_mini_debug_info(recording, tmp_path):
    program, debug = split_off(tmp_path)
    run("strip", "--strip-debug", debug)
    debug.write_bytes(lzma.compress(debug.read_bytes()))
    run("objcopy", "--add-section", f".gnu_debugdata={debug}", program)
    recording.run("--", program).stacks().user_mode().expect(
        ".*;main;shop::Basket<int>::weigh", 0.9
    )


def test_debuginfod(recording, tmp_path):
    (tmp_path / "served").mkdir()
    program, debug = split_off(tmp_path)
    debug.rename(tmp_path / "served/names.debug")
    # The server listens on every address, so it gets a network of its own.
    # With DEBUGINFOD_URLS it would pass each miss on to itself, and hang.
    script = f"""ip link set lo up
        DEBUGINFOD_URLS= debuginfod -F -p 8002 -d :memory: -t 1 served 2>/dev/null &
        until DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) timeout 2 debuginfod-find debuginfo {program}
        do sleep 0.3; done
        "$@" """
    environment = dict(
        os.environ,
        DEBUGINFOD_URLS="http://127.0.0.1:8002",
        DEBUGINFOD_CACHE_PATH=str(tmp_path / "cache"),
    )
    prefix = *OWN_PIDS, "--net", "sh", "-c", script, "sh"
    expect_inlined_calls(recording.run("--", program, env=environment, prefix=prefix))


def test_silent_debuginfod_is_asked_only_once(recording, tmp_path):
    program, _ = split_off(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment = dict(
            os.environ,
            DEBUGINFOD_CACHE_PATH=str(tmp_path / "cache"),
            DEBUGINFOD_URLS="http://127.0.0.1:%d" % server.getsockname()[1],
        )
        recording.run("--", "sh", "-c", f"{program}; {program}", env=environment)
        server.setblocking(False)
        server.accept()
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "no debuginfod server answers" in recording.summary
    recording.stacks().expect_whole()


def test_nameless_code_is_grouped_by_function_and_takes_no_neighbour_s_name(recording, tmp_path):
    program = copy(build("shapes.c"), tmp_path)
    start = int(re.search(r"(\w+) T burn\n", run("nm", program).stdout)[1], 16)
    run("strip", "--strip-symbol=burn", program)
    recording.run("--", program, 200, "split")
    recording.stacks().user_mode().having("_parts?;").expect(
        rf".*;shape_split;\w+;shapes\+{start:#x}", share=1
    )


def test_public_alias_is_preferred(recording):
    recording.run("--", build("shapes.c"), 200, "callback", "vdso")
    assert recording.stacks().having("shape_callback;qsort_r;").total > 100
    assert recording.stacks().having("shape_vdso;clock_gettime").total > 100


def test_summary_names_the_package_with_the_symbols(recording):
    recording.run("--", "sh", "-c", "head -c 3M /dev/urandom | xz >/dev/null")
    assert re.search(r"liblzma\.so\S* lacks names.*install liblzma5-dbgsym", recording.summary)


def test_without_symbols_there_are_addresses_and_build_ids(recording):
    program = build("shapes.c")
    recording.run("--symbols", "none", "--", program, 100, "split")
    recording.stacks().user_mode().expect(r"([\w.\-\[\]]+\+0x[0-9a-f]+;?)+")
    mapping = recording.profile.mappings[0]
    assert (mapping.file, mapping.build_id, mapping.named) == (str(program), build_id(program), 0)
