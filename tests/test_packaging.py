"""The tests run on the checkout, so they would not notice what a wheel leaves out."""

import tomllib

from tests.support import ROOT
from tests.tools.check_installs import commands_left_out

SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def test_every_package_is_listed():
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "irdump").rglob("*.py")}
    assert found | {"irdump.grammar"} == set(SETUPTOOLS["packages"])


def test_every_data_file_is_listed():
    patterns = [f"{name.replace('.', '/')}/{one}" for name, ones in SETUPTOOLS["package-data"].items() for one in ones]
    listed = {path for pattern in patterns for path in ROOT.glob(pattern)}
    files = {path for path in (ROOT / "irdump").rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc")}
    assert not files - listed


def test_the_check_of_installs_runs_every_command():
    assert commands_left_out() == []
