"""report, diff and top."""

import gzip
import os
import re
import xml.etree.ElementTree

import pytest

import pprof
from harness import BPFPROF, Recording, bpfprof, build, copy, run, wait_until

GO_PPROF = "/usr/bin/go", "tool", "pprof"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("recorded")).run(
        "--", build("shapes.c", "-g"), 300, "split", "recursion", "syscalls"
    )


@pytest.fixture(scope="module")
def go_profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    run(build("profiled", compiler="/usr/bin/go"), cwd=folder)
    return folder


def our_table(*arguments):
    rows = re.findall(
        r"^ *([\d,]+) +[\d.]+% +([\d,]+) +[\d.]+%  (.*?)(?:_\[k\])?$",
        bpfprof("report", "--top", 0, *arguments).stdout,
        re.M,
    )
    return {
        name: (int(flat.replace(",", "")), int(total.replace(",", "")))
        for flat, total, name in rows
    }


def go_table(*arguments):
    text = run(
        *GO_PPROF, "-top", "-nodecount=9999", "-nodefraction=0", "-symbolize=none", *arguments
    ).stdout
    rows = re.findall(
        r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*?)(?: \((?:partial-)?inline\))?$", text, re.M
    )
    return {name: (int(flat), int(total)) for flat, total, name in rows}


@pytest.mark.parametrize("file, kind", [("cpu.pprof", "samples"), ("heap.pprof", "alloc_objects")])
def test_totals_of_go_s_profiles_equal_go_s(go_profiles, file, kind):
    ours = our_table("--sample-type", kind, go_profiles / file)
    assert ours == go_table(f"-sample_index={kind}", go_profiles / file) and "main.main" in ours


@pytest.mark.parametrize("flags", [[], ["--focus=recurse|one_part"], ["--ignore=burn"]])
def test_totals_with_filters_and_merging_equal_go_s(recorded, flags):
    twice = recorded.pprof_path, recorded.pprof_path
    ours = our_table("--sample-type=samples", *flags, *twice)
    assert ours == go_table("-sample_index=samples", *flags, *twice) and "main" in ours


def test_tree_and_lines(recorded):
    assert re.search(
        r"%( +)shape_split\n.*%\1 three_parts\n.*%\1  burn\n",
        bpfprof("report", "--tree", recorded.pprof_path).stdout,
    )
    assert re.search(
        r"line\n.*% +/.*/shapes\.c:\d+  burn\n",
        bpfprof("report", "--lines", recorded.pprof_path).stdout,
    )


def test_conversions_keep_the_stacks(recorded, tmp_path):
    folded = (recorded.folder / "out.folded").read_text()
    (tmp_path / "plain").write_bytes(gzip.decompress(recorded.pprof_path.read_bytes()))
    bpfprof("report", "-o", "again.pb.gz", recorded.folder / "out.folded", cwd=tmp_path)
    for source in "plain", "again.pb.gz":
        assert bpfprof("report", "--format", "folded", source, cwd=tmp_path).stdout == folded
    assert (
        go_table(tmp_path / "again.pb.gz")["burn"]
        == our_table(recorded.folder / "out.folded")["burn"]
    )


def test_folded_as_people_have_it():
    messy = (
        "\ufeff# a comment\r\n\r\nmain;operator new(int) 3\r\n"
        "  main;a b ;c\t2.0 \r\nmain;operator new(int)  4"
    )
    assert (
        bpfprof("report", "--format=folded", "-", input=messy).stdout
        == "main;a b ;c 2\nmain;operator new(int) 7\n"
    )


@pytest.mark.parametrize("level", ["none", "lines"])
def test_names_are_added_later(recording, tmp_path, level):
    program = copy(build("shapes.c", "-g"), tmp_path)
    (tmp_path / "debug/deep").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", program, tmp_path / "debug/deep/any-name")
    run("strip", program)
    assert (
        not recording.run("--symbols", level, "--", program, 200, "split")
        .stacks()
        .having("burn")
        .total
    )
    program.unlink()
    named = bpfprof(
        "report", "--debug-dir", tmp_path / "debug", "--format=folded", recording.pprof_path
    )
    assert re.search(r";main;shape_split;three_parts;burn \d\d", named.stdout)


def damaged_files(recorded):
    whole = recorded.pprof_path.read_bytes()
    head = (1, pprof.message((1, 1), (2, 1))), (6, b""), (6, b"x")
    return {
        "cut off": whole[: len(whole) // 2],
        "damaged": whole[:40] + bytes(64) + whole[104:],
        "no profile": open("/bin/true", "rb").read(),
        "empty": b"",
        "UTF-16": "a 1".encode("utf-16"),
        "perf.data": b"PERFILE2" + bytes(99),
        "line 2": b"a;b 1\nno count\n",
        "location that it lacks": pprof.message(*head, (2, pprof.message((1, 7), (2, 1)))),
        "string that it lacks": pprof.message(*head, (5, pprof.message((1, 1), (2, 99)))),
        "512 MiB": gzip.compress(bytes(1 << 24), 1) * 600,
    }


def test_bad_file_is_named_with_its_cause(recorded, tmp_path):
    for cause, contents in damaged_files(recorded).items():
        (tmp_path / "bad.pb.gz").write_bytes(contents)
        done = bpfprof("report", "bad.pb.gz", cwd=tmp_path, check=False)
        assert done.returncode == 1 and re.fullmatch(
            f".*bad.pb.gz: .*{cause}.*; .*\n", done.stderr
        ), done.stderr


def test_hostile_names_stay_text(tmp_path):
    (tmp_path / "in").write_text("</script><svg onload=x>;\x1b]0;title\x07&]]> 5\n")
    bpfprof("report", "-o", "x.svg", "-o", "x.txt", "-o", "x.html", "in", cwd=tmp_path)
    titles = [
        each.text
        for each in xml.etree.ElementTree.parse(tmp_path / "x.svg").iter()
        if each.tag.endswith("title")
    ]
    assert [title.split(" (")[0] for title in titles] == ["</script><svg onload=x>", r"\x1b]0"] + [
        r"title\x07&]]>"
    ]
    assert "\x1b" not in (tmp_path / "x.txt").read_text()
    assert (tmp_path / "x.html").read_text().count("</script>") == 2


def test_diff_tells_change_from_noise(tmp_path):
    (tmp_path / "a").write_text(
        "main;steady 5000\nmain;jitter 100\nmain;grew 1000\nmain;gone 500\n"
    )
    (tmp_path / "b").write_text("main;steady 5040\nmain;jitter 120\nmain;grew 1660\n")
    real, noise = bpfprof("diff", "--normalize=none", "a", "b", cwd=tmp_path).stdout.split(
        "Within sampling noise"
    )
    assert re.findall(r"([+-][\d.]+)%   (\w+)", real) == [("+10.00", "grew"), ("-7.58", "gone")]
    assert "jitter" in noise and "steady" in noise
    for limit, status in (9, 1), ("11%", 0):
        done = bpfprof(
            "diff", "--normalize=none", "--fail-above", limit, "a", "b", cwd=tmp_path, check=False
        )
        assert done.returncode == status and ("grew" in done.stderr) == bool(status)


def test_diff_is_normalised_for_duration(tmp_path):
    for name, milliseconds, shape in (
        ("short", 500, "split"),
        ("long", 1500, "split"),
        ("other", 500, "leaves"),
    ):
        bpfprof("-o", f"{name}.pb.gz", "--", build("shapes.c"), milliseconds, shape, cwd=tmp_path)
    same = bpfprof("diff", "--fail-above", 25, "short.pb.gz", "long.pb.gz", cwd=tmp_path)
    assert float(re.search(r"scaled by ([\d.]+),", same.stdout)[1]) == pytest.approx(3, rel=0.3)
    assert (
        bpfprof(
            "diff",
            "--fail-above",
            25,
            "-o",
            "d.svg",
            "long.pb.gz",
            "other.pb.gz",
            cwd=tmp_path,
            check=False,
        ).returncode
        == 1
    )
    assert re.search(r'shape_leaves[^\n]*fill="#fa', (tmp_path / "d.svg").read_text())


def test_top_in_a_terminal(tmp_path):
    def tmux(*words):
        return run(
            "tmux", "-S", tmp_path / "socket", *words, env=dict(os.environ, SHELL="/bin/sh")
        ).stdout

    def await_screen(pattern):
        wait_until(lambda: re.search(pattern, tmux("capture-pane", "-p"), re.S), pattern)

    tmux(
        "new-session",
        "-d",
        "-x",
        100,
        "-y",
        30,
        f"echo before; a=$(stty -g); {BPFPROF} top -- "
        f"{build('shapes.c')} 60000 split; echo status $?; test $a = $(stty -g) && echo restored; read _",
    )
    try:
        await_screen(r"\*self +total.*\d%  burn\n")
        tmux("send-keys", "Enter")
        await_screen(r"callers of burn\n +[678]\d\.\d%  three_parts\n +[123]\d\.\d%  one_part")
        tmux("resize-window", "-x", 30, "-y", 9)
        await_screen(r"\Abpfprof top.*\nq quit[^\n]*\n\Z")
        tmux("resize-window", "-x", 100, "-y", 30)
        tmux("send-keys", "s", "Down")
        await_screen(r"self +\*total")
        tmux("send-keys", "q")
        await_screen(r"before\s+status 0\nrestored")
    finally:
        tmux("kill-server")
