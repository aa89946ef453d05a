import pytest
from hypothesis import settings

from scripts import model_servers
from scripts.provision import COMFYUI_ARCHIVES, COMFYUI_VERSION
from scripts.scripted import scripted_server

from .host import running_comfyui

ON_REQUEST = ("full", "gpu")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    for mark in ON_REQUEST:
        parser.addoption(f"--{mark}", action="store_true", help=f"also run the tests marked {mark}")


def pytest_collection_modifyitems(config, items):
    for mark in ON_REQUEST:
        if not config.getoption(mark):
            config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(mark)])
            items[:] = [item for item in items if not item.get_closest_marker(mark)]


@pytest.fixture
def server():
    with scripted_server() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def comfy(tmp_path_factory):
    with running_comfyui(tmp_path_factory.mktemp("comfyui"), COMFYUI_VERSION) as host:
        yield host


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(version, marks=() if version == COMFYUI_VERSION else pytest.mark.full)
        for version in COMFYUI_ARCHIVES
    ],
)
def each_comfy(request, tmp_path_factory):
    if request.param == COMFYUI_VERSION:
        yield request.getfixturevalue("comfy")
    else:
        with running_comfyui(tmp_path_factory.mktemp("comfyui"), request.param) as host:
            yield host


@pytest.fixture
def host(each_comfy):
    """Each supported ComfyUI, with nothing left from the test before."""
    each_comfy.log()
    yield each_comfy
    each_comfy.settings_file.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def ollama():
    with model_servers.ollama() as running:
        yield running
