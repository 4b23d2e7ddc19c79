import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, Phase, settings
from postgres import Postgres
from starlette.testclient import TestClient
from support import SHARED, WATCHFLOOR, Served
from team_database import new_database
from writers import EVERY_WRITER, WRITERS

from watchfloor import Console, create_app

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
AGENT_VARIABLES = (
    "CLAUDE_",
    "CODEX_",
    "GEMINI_",
    "OPENCODE_",
    "COPILOT_",
    "PI_",
    "QWEN_",
    "CURSOR_",
    "XDG_",
    "WATCHFLOOR_",
    "APPDATA",
    "LOCALAPPDATA",
    "PG",
)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"no test may skip in CI: {report.longrepr}"
    return report


def pytest_runtest_setup(item):
    if sys.platform == "win32" and (mark := item.get_closest_marker("posix")):
        pytest.skip(f"it needs {mark.args[0]}")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test runs in a scratch home, so that none can read the real agents' records."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(AGENT_VARIABLES):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    # Windows names a user's folders by itself, whatever the home is.
    for name in ("APPDATA", "LOCAL_APPDATA"):
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name}", str(folder / ".config"))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def root(tmp_path):
    (tmp_path / "app").mkdir()
    return tmp_path / "app"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def stack():
    with ExitStack() as closing:
        yield closing


@pytest.fixture
def open_console(home, stack):
    return lambda **given: stack.enter_context(Console(**{"home": home} | given))


@pytest.fixture
def console(open_console, root, cache):
    return open_console(root=root, cache=cache)


@pytest.fixture
def client(console):
    """The console starts at its first request, and that waits for the first read."""
    return TestClient(create_app(console), base_url="http://localhost")


@pytest.fixture(params=[*WRITERS, "opencode-2"])
def writer(request):
    """The writer class of each coding agent in turn."""
    return EVERY_WRITER[request.param]


@pytest.fixture
def agent(writer, home):
    return writer(home)


@pytest.fixture
def run(home, cache):
    def run(command, *arguments, **options):
        words = [WATCHFLOOR, command, "--home", home, "--cache", cache, *arguments]
        return subprocess.run(list(map(str, words)), capture_output=True, encoding="utf-8", timeout=60, **options)

    return run


@pytest.fixture
def serve(home, cache, stack):
    def serve(*options, **more):
        return stack.enter_context(Served("serve", "--home", home, "--cache", cache, *options, **more))

    return serve


@pytest.fixture
def sleeper(stack):
    """A real process, which the test may kill."""
    process = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    stack.callback(lambda: (process.kill(), process.wait()))
    return process


@pytest.fixture(scope="session")
def corpus():
    if not SHARED.is_dir():
        pytest.skip("the shared corpus is not beside the project")
    return SHARED / "corpus"


@pytest.fixture(scope="session")
def postgres():
    if Postgres.programs() is None:
        pytest.skip("PostgreSQL's server is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture
def url(postgres):
    """An empty team database."""
    return new_database(postgres)


@pytest.fixture
def far(tmp_path):
    """Another machine's home."""
    (tmp_path / "far").mkdir()
    return tmp_path / "far"


@pytest.fixture(params=["here", "in the team"])
def view(request, open_console, home, far):
    """Gives a console that sees the home's sessions as they are now."""
    if request.param == "here":
        return open_console
    url = request.getfixturevalue("url")

    def pushed():
        open_console().push(url, "box")
        return open_console(home=far, team=url)

    return pushed


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        scratch = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.environ["PATH"]}
        launched = playwright.chromium.launch(executable_path=program, env=scratch)
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser):
    contexts, errors = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.errors = errors
        page.goto(url)
        return page

    yield open_page
    found = list(errors)
    for context in contexts:
        context.close()
    assert found == []
