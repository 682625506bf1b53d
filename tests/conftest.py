import os

import pytest


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="rewrite the expected outputs")
    parser.addoption("--case", default="", metavar="TEXT", help="run only the corpus cases whose id contains this")


def pytest_configure(config):
    os.environ["GLOAM_TEST_CASE"] = config.getoption("--case")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def snapshot(request):
    """Compares text with a file, or with --update-snapshots writes it there."""

    def compare(path, text):
        if request.config.getoption("--update-snapshots"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8"), "if the change is meant, run `pytest --update-snapshots`"

    return compare
