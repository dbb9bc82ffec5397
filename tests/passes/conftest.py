import pytest
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options


@pytest.fixture
def filecheck(tmp_path):
    def filecheck(printed, checks):
        (tmp_path / "printed").write_text(str(printed))
        (tmp_path / "checks").write_text(checks)
        options = parse_argv_options(["filecheck", str(tmp_path / "checks"), "--input-file", str(tmp_path / "printed")])
        assert Matcher.from_opts(options).run() == 0, str(printed)

    return filecheck
