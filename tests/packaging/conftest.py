import pytest

from support.tools import make


@pytest.fixture(scope="session", name="prefix")
def installed_prefix(tmp_path_factory):
    """Where `make install` has put everything."""
    prefix = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={prefix}")
    return prefix
