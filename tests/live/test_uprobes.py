"""uprobe: and usdt:, in this kernel."""
import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest

from support.probed import DESCENTS, ORDER_FIELDS, from_frame, orders
from support.program import background, profile, recording, run, workload
from support.user_programs import build, call

PROBED = workload("probed")
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
BOTH_KINDS = pytest.mark.parametrize("event", ["uprobe:{}:take_order", "usdt:{}:order__placed"])


@contextlib.contextmanager
def waiting(*command):
    with background(*command, 10, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process


def orders_of(process, *options):
    with recording(*options, *ORDER_FIELDS, "-p", process.pid) as running:
        process.communicate(b"\n")
        return from_frame(running.finish(), "shop")


@BOTH_KINDS
@pytest.mark.parametrize("unwinder", ["fp", "dwarf"])
def test_stacks_and_arguments(event, unwinder):
    result = profile("-e", event.format(PROBED), *ORDER_FIELDS, "--user-unwinder", unwinder, "--",
                     PROBED, 50)
    assert from_frame(result, "shop") == orders(50)


@BOTH_KINDS
def test_where_and_weight(event):
    result = profile("-e", event.format(PROBED), "--where", 'arg0 ~ "cake*" && arg1:s32 == -ENOENT',
                     "--weight", "arg2", "--", PROBED, 50)
    assert from_frame(result, "shop") == {"shop;buy_cake;take_order": 50 * 100}


def test_a_recursion_has_every_caller_once():
    assert from_frame(profile("-e", f"uprobe:{PROBED}:descend", "--", PROBED), "main") == DESCENTS


def test_a_glob_of_functions_is_one_event():
    result = profile("-e", f"uprobe:{PROBED}:buy_*", "--", PROBED, 10, 4)
    assert from_frame(result, "shop") == {"shop;buy_tea": 80, "shop;buy_cake": 40}


def test_a_glob_of_probes_is_an_event_for_each_and_raises_semaphores():
    result = profile("-K", "-e", f"usdt:{PROBED}:shop:[ot]*", "--", PROBED, 10)
    assert {stack[0].rpartition(":")[2]: hits for stack, hits in result.stacks.items()} == {
        "opened": 1, "order__placed": 30, "totalled": 1}


def test_a_constant_on_an_untouched_page_is_read():
    result = profile("-e", f"usdt:{PROBED}:untouched", "--split", "arg0:string", "--", PROBED)
    assert from_frame(result, "main") == {"main;[arg0=far]": 1}


def test_an_argument_on_an_absent_page_is_not_taken_for_zero():
    event = "-e", f"usdt:{PROBED}:pointed"
    assert profile(*event, "--split", "arg0", "--", PROBED).under("[arg0=unknown]") == 1
    result = profile(*event, "--where", "arg0 == 0", "--", PROBED)
    assert result.total == 0 and "left out 1 hits" in result.stderr


def test_an_address_brings_a_hint():
    result = profile("-e", f"usdt:{PROBED}:order-placed", "--split", "arg0", "--", PROBED, 1)
    assert result.stderr.count("split by arg0:string") == 1


def test_a_library_with_versioned_aliases():
    result = profile("-e", f"uprobe:{LIBC}:*pthread_create", "--", PROBED, 0, 5)
    assert from_frame(result, "main") == {"main;pthread_create": 5}


def test_cplusplus_names_and_clones(tmp_path):
    source = tmp_path / "names.cc"
    source.write_text("""
        namespace shop { [[gnu::noipa]] void sell(int) {} [[gnu::noipa]] void sell(char *) {} }
        [[gnu::noinline]] static void copied(int same, volatile int *to) { *to = same; }
        int main() { int n; shop::sell(1); shop::sell(nullptr); copied(3, &n); }""")
    program = tmp_path / "a:b"
    call("g++", "-O3", "-o", program, source)
    assert profile("-e", f"uprobe:{program}:shop::sell", "--", program).total == 2
    assert profile("-e", f"uprobe:{program}:_ZN4shop4sellEi", "--", program).total == 1
    assert profile("-e", f"uprobe:{program}:copied", "--", program).total == 1
    assert "may have dropped or moved" in run("-e", f"uprobe:{program}:copied", "--split", "arg0",
                                              "--", program, status=2).stderr


@pytest.fixture(name="container", scope="module")
def container_root(tmp_path_factory):
    """A root whose program is behind an absolute link, at a path that we do not have."""
    root = tmp_path_factory.mktemp("root")
    build(root / "real", "-static", "-fno-shrink-wrap",
          source=str(Path(__file__).parents[1] / "workloads/probed.c"))
    (root / "shop").symlink_to("/real")
    return root


@BOTH_KINDS
@pytest.mark.parametrize("path", ["/shop", "/proc/{}/root/shop"])
def test_a_path_in_a_container(container, event, path):
    with waiting("unshare", "--mount", "--root", container, "/shop") as process:
        assert orders_of(process, "-e", event.format(path.format(process.pid))) == orders(10)


def test_a_program_that_was_replaced_while_it_ran(tmp_path):
    program = shutil.copy(PROBED, tmp_path)
    with waiting(program) as process:
        Path(shutil.copy(PROBED, tmp_path / "new")).replace(program)
        assert orders_of(process, "-e", f"uprobe:{program}:take_order") == orders(10)


def test_list_shows_probes_with_fields_and_functions():
    assert run("list", f"usdt:{PROBED}:order*").stdout.split() == [
        f"usdt:{PROBED}:shop:order__placed", "probe", "arg0:u64", "arg1:s32", "arg2:s64"]
    assert len(run("list", f"usdt:{PROBED}").stdout.splitlines()) == 6
    assert f"uprobe:{PROBED}:take_order" in run("list", f"uprobe:{PROBED}").stdout.splitlines()


@pytest.mark.parametrize("options, message", [
    ([f"uprobe:{PROBED}:take_ordr"], "did you mean 'take_order'?"),
    ([f"uprobe:{PROBED}"], "name a function too"),
    ([f"uprobe:{LIBC}:strlen"], "only chooses among versions"),
    (["uprobe:/no/such/file:main"], "no file /no/such/file"),
    (["uprobe:/etc/passwd:main"], "no ELF program"),
    (["uprobe:libc:malloc"], "give the whole one"),
    ([f"usdt:{PROBED}:opend"], "did you mean 'shop:opened'?"),
    ([f"usdt:{PROBED}:bank:opened"], "did you mean 'shop:opened'?"),
    ([f"usdt:{PROBED}:counted", "--split", "arg1"], "Its fields are: arg0"),
    (["usdt:/bin/true:start"], "has no USDT probes"),
])
def test_mistakes_are_explained(options, message):
    assert message in run("-e", *options, "--", "true", status=2).stderr
