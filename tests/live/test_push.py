"""--push, against a server on the loopback interface."""
import base64
import contextlib
import json
import os
import signal
import socket
import ssl
import subprocess
import time

import pytest

from support.http_server import Answer, direct_environment, serving
from support.program import PROGRAM, background, parse_folded, recording, run, workload
from support.pyroscope import ENDPOINT, read_requests, stacks_of
from support.tools import output_of

CALLS = 1000
GETPPID = ("-K", "-e", "syscalls:sys_enter_getppid")
SECRET = "s3cret-0123456789"


def accept(_):
    return Answer()


def in_turn(*answers):
    """These answers, and then acceptance."""
    waiting = list(answers)
    return lambda _: waiting.pop(0) if waiting else Answer()


def push(url, *options, status=0, command=None, **variables):
    """Pushes one profile of CALLS events."""
    done = run(*GETPPID, "--push", url, *options, "--", *command or (workload("getppid"), CALLS),
               status=status, env=direct_environment(**variables))
    assert SECRET not in done.stdout + done.stderr
    return done


def total(requests):
    return sum(stacks_of(read_requests(requests)).values())


@contextlib.contextmanager
def pushing_windows(url, *options):
    """A profiler with a short interval, and a process that gives every window some samples."""
    with background("sh", "-c", "while :; do sleep 0.02; done") as busy, subprocess.Popen(
            [PROGRAM, "-K", "-e", "sched:sched_switch", "-p", str(busy.pid), "--interval", "100ms",
             "--push", url, *map(str, options)],
            stderr=subprocess.PIPE, text=True, env=direct_environment()) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    assert any(text in line for line in process.stderr), f"never said '{text}'"


def stop(process, status):
    process.send_signal(signal.SIGTERM)
    said = process.stderr.read()
    assert process.wait() == status, said
    return said


def test_a_timeline_changes_nothing_that_is_pushed():
    with serving(accept) as server:
        push(server.url, "--timeline")
    assert total(server.requests) == CALLS


def test_the_server_gets_the_folded_stacks_with_labels_and_a_tenant(tmp_path):
    before = time.time_ns()
    with serving(accept) as server:
        done = push(f"{server.url}/behind/proxy/", "-o", tmp_path / "out.folded", "--push-tenant",
                    "team-a", "--push-label", "region=west=1", "--push-label", "service_name=db")
    (series,) = read_requests(server.requests, prefix="/behind/proxy")
    assert stacks_of([series]) == parse_folded((tmp_path / "out.folded").read_text())
    assert sum(stacks_of([series]).values()) == CALLS
    assert series.labels == {"__name__": "kernel_event", "event": "syscalls:sys_enter_getppid",
                             "hostname": socket.gethostname(), "region": "west=1",
                             "service_name": "db"}
    assert series.profile_type == "kernel_event:count:count:count:count"
    assert before < series.profile.time_ns < time.time_ns() - series.profile.duration_ns
    assert server.requests[0].headers["X-Scope-OrgID"] == "team-a"
    assert "Authorization" not in server.requests[0].headers
    assert "pushed 1 profile to" in done.stderr


@pytest.mark.parametrize("events, scale", [(["cpu"], 10**9 // 1000), (["cpu", "off-cpu"], 1000)])
def test_time_is_sent_in_nanoseconds_with_a_type_for_each_event(tmp_path, events, scale):
    types = {"cpu": "process_cpu:cpu:nanoseconds:cpu:nanoseconds",
             "off-cpu": "offcpu:offcpu:nanoseconds:offcpu:nanoseconds"}
    with serving(accept) as server:
        run("-K", "-F", 1000, "-e", ",".join(events), "--push", server.url + ENDPOINT, "-o",
            tmp_path / "out.folded", "--", "sh", "-c",
            "sleep 0.05; head -c 20000000 /dev/urandom >/dev/null", env=direct_environment())
    received = read_requests(server.requests)
    assert [series.profile_type for series in received] == [types[event] for event in events]
    assert {(series.labels["event"],) * (len(events) > 1) + stack: value
            for series in received for stack, value in stacks_of([series]).items()} == {
        stack: value * scale
        for stack, value in parse_folded((tmp_path / "out.folded").read_text()).items()}


def test_windows_add_up_although_the_server_is_down_at_first(tmp_path):
    with serving(accept, start=False) as server, pushing_windows(
            server.url, "--stats", tmp_path / "stats.json", "--push-timeout", 60) as process:
        read_until(process, "will retry")
        server.start()
        server.wait_for(3)
        assert "pushed" in stop(process, 0)
    assert total(server.requests) == json.loads((tmp_path / "stats.json").read_text())["seen"]


@pytest.mark.parametrize("saved, header", [
    (f"\ufeff\r\nuser:{SECRET}\r\n\r\n",
     "Basic " + base64.b64encode(f"user:{SECRET}".encode()).decode()),
    (f" {SECRET}", f"Bearer {SECRET}"), (f"bearer a:{SECRET}\n", f"Bearer a:{SECRET}")])
def test_credentials_come_from_a_file(tmp_path, saved, header):
    (tmp_path / "auth").write_text(saved)
    with serving(accept) as server:
        assert push(server.url, "--push-auth", tmp_path / "auth").stdout == ""
    assert server.requests[0].headers["Authorization"] == header


def test_credentials_from_the_environment_do_not_reach_the_command():
    with serving(accept) as server:
        done = push(server.url, command=("sh", "-c", f"env; {workload('getppid')} 1"),
                    KPROBE_PROF_PUSH_AUTH=SECRET)
    assert "PATH=" in done.stdout
    assert server.requests[0].headers["Authorization"] == f"Bearer {SECRET}"


def test_a_replaced_token_is_used_by_the_next_request(tmp_path):
    def replace_token(request):
        (tmp_path / "auth").write_text("new")
        return Answer(200 if request.headers["Authorization"] == "Bearer new" else 503)

    (tmp_path / "auth").write_text("old")
    with serving(replace_token) as server:
        push(server.url, "--push-auth", tmp_path / "auth")
    assert len(server.requests) == 2


@pytest.mark.parametrize("credentials", [SECRET, f"user:{SECRET}"])
def test_credentials_that_the_server_repeats_are_not_printed(credentials):
    with serving(lambda request: Answer(401, request.headers["Authorization"].encode())) as server:
        done = push(server.url, status=1, KPROBE_PROF_PUSH_AUTH=credentials)
    assert "HTTP 401 (check --push-auth and --push-tenant)" in done.stderr


def test_429_and_500_are_retried_no_sooner_than_asked():
    with serving(in_turn(Answer(500), Answer(429, headers={"Retry-After": "2"}))) as server:
        done = push(server.url, "--push-timeout", 60)
    first, second, third = server.requests
    assert first.body == second.body == third.body and total([third]) == CALLS
    assert third.time - second.time >= 2
    assert "HTTP 500; will retry" in done.stderr and "pushing works again" in done.stderr


def test_408_is_retried():
    with serving(in_turn(Answer(408))) as server:
        push(server.url)
    assert len(server.requests) == 2


@pytest.mark.parametrize("answer", [
    Answer(200, b"<html>Sign in</html>"), Answer(200, headers={"Content-Type": "text/html"}),
    Answer(200, b'{"error": "sign in"}', {"Content-Type": "application/json"})])
def test_a_200_that_is_not_pyroscopes_is_no_delivery(answer):
    with serving(in_turn(answer)) as server:
        said = push(server.url, status=1).stderr
    assert "a login page?" in said and "1 refused" in said


def test_a_window_that_always_fails_blocks_no_other_and_is_given_up():
    def choke_on_the_first(request):
        return Answer(500 if request.body == [*server.requests, request][0].body else 200)

    with serving(choke_on_the_first) as server, pushing_windows(server.url) as process:
        read_until(process, "HTTP 500; that profile is lost")
        assert "1 refused, 0 dropped for want of room, 0 unsent" in stop(process, 1)


def test_a_condition_becomes_a_label():
    with serving(accept) as server:
        run("-K", "-e", "syscalls:sys_enter_write", "--where", "count > 0", "--push", server.url,
            "--", "echo", env=direct_environment())
    assert read_requests(server.requests)[0].labels["options"] == "--where 'count > 0'"


def test_during_becomes_a_label():
    with serving(accept) as server:
        run("-K", "-e", "timer:hrtimer_start", "--during", "syscall:clock_nanosleep", "--slower",
            "1ms", "--push", server.url, "--", "sleep", "0.01", env=direct_environment())
    assert (read_requests(server.requests)[0].labels["options"]
            == "--during syscall:clock_nanosleep --slower 1ms")


def test_400_is_not_retried_and_its_reason_stays_text():
    with serving(in_turn(Answer(400, b"too \x1b[1mold\nmore"))) as server:
        done = push(server.url, status=1)
    assert len(server.requests) == 1
    assert "HTTP 400: too ?[1mold; that profile is lost" in done.stderr
    assert f"1 of 1 profiles did not reach {server.url}: 1 refused, 0 dropped" in done.stderr


def test_a_redirect_is_not_followed():
    with serving(accept) as other, serving(
            in_turn(Answer(307, headers={"Location": other.url + ENDPOINT}))) as server:
        done = push(server.url, status=1, KPROBE_PROF_PUSH_AUTH=SECRET)
    assert (len(server.requests), other.requests) == (1, [])
    assert "redirects are not followed" in done.stderr


def test_a_server_that_is_down_costs_only_the_push(tmp_path):
    with serving(accept, start=False) as server:
        done = push(server.url, "--push-timeout", 0.5, "-o", tmp_path / "out.folded", status=1)
    assert sum(parse_folded((tmp_path / "out.folded").read_text()).values()) == CALLS
    assert "0 refused, 0 dropped for want of room, 1 unsent at exit" in done.stderr


def test_windows_go_on_while_the_server_hangs(tmp_path):
    with serving(lambda _: None) as server, pushing_windows(
            server.url, "--push-timeout", "1h", "-o", tmp_path / "%s.folded") as process:
        server.wait_for(1)
        written = len(list(tmp_path.glob("*.folded")))
        for _ in range(written + 5):
            read_until(process, "; wrote ")
        assert len(server.requests) == 1


def test_a_server_that_hangs_is_timed_out_and_left_at_exit():
    with serving(lambda _: None) as server, pushing_windows(
            server.url, "--push-timeout", 0.3) as process:
        server.wait_for(2)
        said = stop(process, 1)
    assert server.requests[0].body == server.requests[1].body
    assert "timed out" in said and "unsent at exit" in said


def certificate(folder, name, *options):
    output_of("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
              "-nodes", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem",
              *options, cwd=folder)
    return folder / f"{name}.pem"


@pytest.mark.parametrize("names, trusted, is_accepted", [
    ("IP:127.0.0.1", "ours", True), ("IP:127.0.0.1", None, False), ("IP:127.0.0.1", "other", False),
    ("DNS:other.invalid", "ours", False)])
def test_tls_needs_the_right_authority_and_name(tmp_path, names, trusted, is_accepted):
    authorities = {name: certificate(tmp_path, name) for name in ("ours", "other")}
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate(tmp_path, "server", "-CA", "ours.pem", "-CAkey", "ours.key",
                                    "-addext", f"subjectAltName={names}"), tmp_path / "server.key")
    options = ("--push-ca", authorities[trusted]) if trusted else ()
    with serving(accept, tls) as server, pushing_windows(server.url, *options) as process:
        if is_accepted:
            server.wait_for(1)
            stop(process, 0)
        else:
            read_until(process, "certificate")
    assert bool(total(server.requests)) == is_accepted


def test_a_run_without_the_options_loads_neither_library():
    with recording("-K", "--lines", "-p", os.getpid()) as running:
        with open(f"/proc/{running.process.pid}/maps", encoding="utf-8") as file:
            maps = file.read()
    assert "libdw" in maps and "libcurl" not in maps and "libdebuginfod" not in maps


def test_field_values_and_probes_of_programs_arrive():
    probed = workload("probed")
    event = f"usdt:{probed}:order__placed"
    with serving(accept) as server:
        run("-K", "-e", event, "--split", "arg0:string", "--push", server.url, "--", probed, 5,
            env=direct_environment())
        series = read_requests(server.requests)
    assert stacks_of(series) == {("probed", "[arg0=tea]"): 10,
                                 ("probed", "[arg0=cake;??[2J? 1]"): 5}
    assert event in series[0].labels.values()
