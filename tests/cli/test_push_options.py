"""Bad --push options are refused before anything is profiled or sent."""
import pytest

from support.http_server import Answer, direct_environment, serving
from support.program import run

SECRET = "s3cret"


@pytest.fixture(name="server", scope="module")
def server_that_hears_nothing():
    with serving(lambda _: Answer()) as server:
        yield server
    assert not server.requests


def refusal(*options, status=2):
    said = run("-d", 0.1, *options, status=status, env=direct_environment()).stderr
    assert said.count("\n") == 1 and SECRET not in said
    return said


@pytest.mark.parametrize("url, message", [
    (f"http://user:{SECRET}@HOST", "holds credentials"),
    (f"http://HOST/{SECRET}@HOST", "holds credentials"),
    (f"http://HOST/?token={SECRET}", "has a query"),
    ("HOST", "not of the form http[s]://"), ("ftp://HOST", "not of the form http[s]://"),
    (f"http://HOST:{SECRET}", "not of the form http[s]://")])
def test_a_bad_url_is_refused_and_not_repeated(server, url, message):
    assert message in refusal("--push", url.replace("HOST", server.url.removeprefix("http://")))


@pytest.mark.parametrize("labels, message", [
    (["region"], "NAME=VALUE"), (["a-b=c"], "'a-b' cannot name"), (["1a=c"], "'1a' cannot name"),
    (["=c"], "'' cannot name"), (["a="], "has no value"), (["__name__=x"], "reserved"),
    (["event=x"], "reserved"), (["a=1", "a=2"], "given twice"), (["a=" + "x" * 2049], "2048"),
    ([f"a{number}=1" for number in range(27)], "limit of 26")])
def test_labels_that_the_server_would_refuse(server, labels, message):
    assert message in refusal("--push", server.url, *(f"--push-label={one}" for one in labels))


@pytest.mark.parametrize("tenant", ["a\r\nb", "a|b", "a" * 151])
def test_a_bad_tenant(server, tenant):
    assert "a tenant is up to 150" in refusal("--push", server.url, "--push-tenant", tenant)


@pytest.mark.parametrize("content, message", [
    ("\n", "holds no credentials"), (f"user\n{SECRET}\n", "more than one line"),
    (f"user:\r{SECRET}", "more than one line"), (f"user {SECRET}", "stray space"),
    (f"user:\x1b{SECRET}", "control character"), (SECRET * 4000, "limit")])
def test_a_bad_credentials_file_is_named_but_not_quoted(server, tmp_path, content, message):
    (tmp_path / "auth").write_text(content)
    said = refusal("--push", server.url, "--push-auth", tmp_path / "auth", status=1)
    assert message in said and str(tmp_path / "auth") in said


@pytest.mark.parametrize("option", ["--push-auth", "--push-ca"])
def test_a_missing_file(server, tmp_path, option):
    assert "No such file" in refusal("--push", server.url, option, tmp_path / "none", status=1)


def test_there_is_no_default_url():
    assert "need --push URL" in refusal("--push-tenant", "a")
