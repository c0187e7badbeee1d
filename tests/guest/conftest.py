"""The `guest` fixture: a test that takes it runs on every kernel, or on those that it is marked
with. Each kernel is booted once, so a test restores whatever it changes."""
import pytest

from support.guest import Guest
from support.kernels import KERNELS, kernels_for
from support.tools import make


def as_parameter(kernel):
    # The group keeps a guest's tests in one worker when they run in parallel.
    marks = [pytest.mark.xdist_group(kernel.name)]
    if kernel.is_extra:
        marks.append(pytest.mark.extra_kernel)
    return pytest.param(kernel, id=kernel.name, marks=marks)


def pytest_generate_tests(metafunc):
    if "guest" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("guests")
        kernels = kernels_for(*marker.args, **marker.kwargs) if marker else KERNELS.values()
        metafunc.parametrize("guest", [as_parameter(kernel) for kernel in kernels], indirect=True)


@pytest.fixture(scope="session", name="booted")
def booted_guests():
    guests = {}
    yield guests
    for guest in guests.values():
        guest.emulator.stop()


@pytest.fixture(name="guest")
def running_guest(request, booted, tmp_path_factory):
    kernel = request.param
    if kernel not in booted or not booted[kernel].emulator.is_running():
        make(f"guest-{kernel.machine.cpu}")
        booted[kernel] = Guest(kernel, tmp_path_factory.mktemp(kernel.name))
    yield booted[kernel]
    print(booted[kernel].emulator.console())  # pytest shows this if the test failed
