"""--user-unwinder dwarf, on code without frame pointers."""
import shutil

from support.program import profile, workload
from support.user_programs import CHAIN, assert_mostly, build, has_run

DWARF = ("-F", 999, "--user-unwinder", "dwarf")
BARE = workload("call_chain_bare")


def test_short_runs_of_a_deleted_binary_without_frame_pointers(tmp_path):
    shutil.copy(BARE, tmp_path / "brief")
    result = profile(*DWARF, "--", "sh", "-ec",
                     "for i in $(seq 40); do ./brief read 50; done; rm brief", cwd=tmp_path)
    whole = sum(count for stack, count in result.stacks.items()
                if has_run(stack, CHAIN) and "vfs_read" in stack)
    assert result.under("brief") > 1000
    assert whole >= 0.9 * result.under("brief"), result.stacks


def test_the_walk_ends_at_the_entry_point():
    result = profile("-U", *DWARF, "--", BARE, "spin", 150)
    assert_mostly(result, BARE.name, "_start")
    assert_mostly(result, *CHAIN)


def test_through_a_signal_handler():
    result = profile("-U", *DWARF, "--", BARE, "signal", 150)
    assert_mostly(result, "handler", "inner")
    assert_mostly(result, "main", "outer", "raise")


def test_code_without_unwind_tables_is_walked_by_frame_pointer(tmp_path):
    program = build(tmp_path / "chain", "-fno-asynchronous-unwind-tables")
    assert_mostly(profile("-U", *DWARF, "--", program, "spin", 150), *CHAIN)


def test_a_stack_deeper_than_the_copy_says_so():
    result = profile("-U", *DWARF, "--", BARE, "deep", 150)
    assert_mostly(result, BARE.name, "[truncated]", "descend", "descend")
    assert_mostly(result, "descend", "inner")


def test_the_summary_suggests_dwarf_only_where_it_would_help():
    def said(program, *options):
        return profile("-F", 999, *options, "--", workload(program), "spin", 200).stderr

    assert "--user-unwinder dwarf" in said("call_chain_bare")
    assert "--user-unwinder dwarf" not in said("call_chain")
    assert "--user-unwinder dwarf" not in said("call_chain_bare", "--user-unwinder", "dwarf")
