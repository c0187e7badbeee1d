"""The systemd unit is valid, and its command works with only its capabilities."""
import re
import shlex
import tempfile
from pathlib import Path

from support.program import background, run, workload
from support.tools import output_of

UNIT = "lib/systemd/system/kprobe-prof.service"
PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")


def setting(unit, name):
    return re.findall(rf"^{name}=(.*)", unit.replace("\\\n", ""), re.MULTILINE)[0]


def test_systemd_accepts_the_unit(prefix):
    assert output_of("systemd-analyze", "verify", "--man=no", prefix / UNIT) == ""


def test_the_unit_leaves_openat2_alone(prefix):
    """These settings block it, and with it the names of all frames in shared libraries."""
    assert not re.search("^(DynamicUser|RestrictSUIDSGID)=", (prefix / UNIT).read_text(), re.M)


def test_its_command_profiles_other_users_without_root(prefix):
    unit = (prefix / UNIT).read_text()
    capabilities = setting(unit, "AmbientCapabilities").lower().replace("cap_", "+").split()
    if int(PARANOIA.read_text()) > 2:
        capabilities.append("+sys_admin")  # as in the Debian package's drop-in
    granted = ",".join(capabilities)
    with tempfile.TemporaryDirectory() as state, \
            background(workload("read_urandom"), 60) as work:
        profiles = Path(state) / "kprobe-prof"
        profiles.mkdir()
        output_of("chown", "-R", "nobody", state)
        command = setting(unit, "ExecStart").replace("%S/", f"{state}/").replace("%%", "%") \
            .replace("$OPTIONS", f"-F 999 -d 1 -p {work.pid}")
        output_of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                  f"--inh-caps={granted}", f"--ambient-caps={granted}",
                  f"--bounding-set=-all,{granted}", *shlex.split(command))
        (written,) = profiles.iterdir()
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.pb\.gz", written.name)
        # The C library's name for the call shows that another user's files were read.
        assert re.search(r"^read_urandom;(.*;)?syscall;.*;vfs_read_\[k\]",
                         run("report", "--annotate", written).stdout, re.MULTILINE)
