import gc
import os

import hypothesis
import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# By default the collector takes a tenth of the run, most of it in going over the collected tests again and again.
gc.set_threshold(100_000)

_SEEDED = {
    "derandomize": True,
    "database": None,
    "deadline": None,
    "suppress_health_check": list(hypothesis.HealthCheck),
}
hypothesis.settings.register_profile("quick", max_examples=40, **_SEEDED)
hypothesis.settings.register_profile("long", max_examples=3000, **_SEEDED)
hypothesis.settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()


def _fail_if_skipped_in_ci(report):
    """CI installs every tool, so a skip there means that a check is silently not made."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        _file, _line, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"no test may be skipped when CI is set. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
