"""The layering check of `make lint`, on small made-up trees."""
import subprocess
import sys

import pytest

from support.program import ROOT


def check(root, includes):
    for name, header in includes.items():
        path = root / "user" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#include "{header}"\n' if header else "")
    return subprocess.run([sys.executable, ROOT / "tests/lint/layers.py",
                           *(f"user/{name}" for name in includes)],
                          cwd=root, capture_output=True, text=True)


def test_includes_along_the_flow_pass(tmp_path):
    result = check(tmp_path, {"track/a.c": "track/a.h", "track/a.h": "profile/b.h",
                              "profile/b.h": "stdio.h"})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("includes, fault", [
    ({"collect/a.c": "profile/b.h", "profile/b.h": None}, "collect/ may not use profile/"),
    ({"deliver/a.c": "../cli/b.h", "cli/b.h": None}, "deliver/ may not use cli/"),
    ({"other/a.c": None}, "other/ is not a layer"),
    ({"util/a.c": "util/b.h", "util/b.c": "a.h", "util/a.h": None, "util/b.h": None},
     "include cycle: user/util/"),
])
def test_a_fault_is_named(tmp_path, includes, fault):
    result = check(tmp_path, includes)
    assert result.returncode == 1
    assert fault in result.stderr
