import pytest

pytest.register_assert_rewrite("harness", "stacks", "shapes")


@pytest.fixture
def recording(tmp_path):
    from harness import Recording

    return Recording(tmp_path)


def pytest_unconfigure(config):
    """The closing line. A test that could not run counts as failed."""
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    failed = sum(len(stats.get(kind, [])) for kind in ("failed", "error", "skipped"))
    print(f"{len(stats.get('passed', []))} passed, {failed} failed")
