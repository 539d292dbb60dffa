"""Runs each cmocka program."""

import pathlib

import pytest

from harness import BPFPROF, run


@pytest.mark.parametrize(
    "name", sorted(p.stem for p in pathlib.Path(__file__).parent.glob("*_test.c"))
)
def test_unit(name):
    assert "PASSED" in run(pathlib.Path(BPFPROF).parent / "unit" / name).stderr
