"""BPF steps over frames that it was taught, and the stacks stay the same."""

import pytest

import shapes
from harness import CHAIN, NO_CHAIN, build


def plugin(name, frame_bytes, *flags):
    return build(
        "plugin.c", "-shared", "-fPIC", f"-DNAME={name}", f"-DBALLAST={frame_bytes}", *flags
    )


def bytes_per_sample(recording):
    return recording.stats["ring_bytes"] / recording.stats["written"]


def test_four_mebibytes_without_frame_pointers_are_whole(recording):
    stacks = recording.run("--", build("shapes.c", *NO_CHAIN), 2500, "abyss").stacks()
    stacks.having("burn$").expect(
        rf"{shapes.START}main;shape_abyss(;heavy){{1050}};burn", share=0.95
    )
    stacks.lacking(r"^\[incomplete").user_mode().expect(shapes.pattern(["abyss"]), share=1)
    assert bytes_per_sample(recording) < 64 << 10


def test_walk_is_picked_up_past_a_leaf_that_cannot_be_taught(recording):
    library = plugin("unteachable", 1000, "-Wl,--build-id=none")
    stacks = recording.run("--", build("reloads.c"), 1050, 2500, library).stacks()
    stacks.having("unteachable$").expect(
        rf"{shapes.START}main(;heavy){{1050}};run_libraries;unteachable", share=0.95
    )
    assert bytes_per_sample(recording) > 4 << 10


@pytest.mark.parametrize("flags", [NO_CHAIN, CHAIN])
def test_frames_equal_the_plain_copy_when_another_library_takes_the_address(recording, flags):
    libraries = [plugin("one", 1000), plugin("two", 3000)] * 3
    whole = rf"{shapes.START}main(;heavy){{40}};run_libraries;(one|two)"
    sizes = []
    for options in [], ["--plain-copy"]:
        stacks = recording.run(
            *options, "--", build("reloads.c", *flags), 40, 300, *libraries
        ).stacks()
        assert len(set(recording.output.split())) == 1
        for name in "one", "two":
            stacks.having(f";{name}$").expect(whole, share=1, least=300)
        sizes.append(bytes_per_sample(recording))
    assert sizes[0] < sizes[1] / 3
