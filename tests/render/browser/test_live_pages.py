"""All that a page shows stays current, by the server's clock, in any number of tabs."""

import os
import shlex
import shutil
import subprocess
import threading
import time
from urllib.request import urlopen

import pytest
import uvicorn
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount
from support import eventually, one_turn

from watchfloor import create_app
from watchfloor.demo.transcripts import ClaudeWriter, stamp

TABS = 12
WITHOUT_SHARED_WORKERS = "delete window.SharedWorker"


@pytest.fixture
def mounted_port(console):
    """The port of a host's app that has the console under /admin/agents, with the token `sesame`."""
    app = create_app(console, token="sesame", hosts=["floor.test"])
    host = Starlette(routes=[Mount("/admin/agents", app)])
    server = uvicorn.Server(uvicorn.Config(host, port=0, log_level="error", ws="none", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run)
    thread.start()
    eventually(lambda: server.started)
    _, port = server.servers[0].sockets[0].getsockname()
    yield port
    server.should_exit = True
    thread.join()


@pytest.fixture
def insecure_context(browser, tmp_path):
    """A browser that finds floor.test on this machine, and treats it as any other plain http address."""
    launched = browser.browser_type.launch(
        executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
        args=["--host-resolver-rules=MAP floor.test 127.0.0.1", "--no-proxy-server"],
        env={"HOME": str(tmp_path), "PATH": os.environ["PATH"]},
    )
    yield launched.new_context()
    launched.close()


@pytest.mark.parametrize("script", ["", WITHOUT_SHARED_WORKERS], ids=["sharing", "polling"])
def test_twelve_tabs_stay_live_and_any_of_them_may_close(claude, mounted_port, insecure_context, script):
    insecure_context.add_init_script(script)
    floor = f"http://floor.test:{mounted_port}/admin/agents/"
    floors, sessions = [], []
    for number in range(TABS):
        tab = insecure_context.new_page()
        if number % 3 == 2:
            tab.goto(f"{floor}session?id={claude.id}")
            sessions.append(tab)
        else:
            tab.goto(f"{floor}?token=sesame")
            floors.append(tab)
        expect(tab.locator("#stream")).to_have_text("live")
    assert floors[0].evaluate("[isSecureContext, 'locks' in navigator]") == [False, False]

    floors.pop(0).close()
    floors[0].evaluate("""() => {
      Object.defineProperty(document, "hidden", { value: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }""")
    claude.register("waiting", waitingFor="permission prompt")
    for tab in floors:
        expect(tab).to_have_title("(1) Floor · watchfloor")
    for tab in sessions:
        expect(tab.locator("#state")).to_have_text("waiting")


def test_the_welcome_gives_way_to_the_first_card_and_the_sources_follow(serve, open_page, home):
    page = open_page(serve().ready().url)
    expect(page.locator("#nothing")).to_be_visible()
    expect(page.locator("footer")).to_contain_text("none found")

    ClaudeWriter(home).prompt("Go")
    expect(page.locator(".card")).to_have_count(1, timeout=40_000)
    expect(page.locator("#nothing, .notice")).to_have_count(0)
    expect(page.locator("footer")).to_contain_text("Claude Code")


@pytest.mark.parametrize("path", ["sessions", "overview"])
def test_a_departed_agent_stops_running_in_a_list(serve, open_page, home, path):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.register("busy")
    page = open_page(serve().ready().url + path)
    state = page.locator("tr", has_text="Go").locator(".mark").first
    expect(state).to_have_text("running")
    agent.leave()
    expect(state).to_have_text("interrupted")


def test_the_menu_of_machines_follows_the_team_and_keeps_its_choice(serve, open_page, open_console, far, url):
    one_turn(ClaudeWriter(far))
    open_console(home=far).push(url, "laptop")
    page = open_page(serve("--team", url).ready().url)
    page.select_option("#machine", "laptop")

    open_console(home=far).push(url, "desk")
    expect(page.get_by_text("2 of 2 machines online")).to_be_visible()
    expect(page.locator("#machine option")).to_have_text(["all machines", "local", "desk", "laptop"])
    expect(page.locator("#machine")).to_have_value("laptop")
    expect(page.locator(".card:visible")).to_have_count(1)


def test_ages_follow_the_servers_clock_though_the_browsers_jumps(serve, open_page, home):
    started = time.time() - 150
    agent = ClaudeWriter(home, clock=lambda: started)
    agent.prompt("Go")
    agent.start("make")
    page = open_page(serve().ready().url)
    expect(page.locator("#stream")).to_have_text("live")
    page.clock.set_system_time(time.time() + 3 * 3600)

    page_now = "import('./static/lib/time.js').then((time) => time.now() / 1000)"
    eventually(lambda: time.time() - 1 < page.evaluate(page_now) < time.time() + 1)
    expect(page.locator(".card .doing time")).to_contain_text("min")


def test_ages_stand_still_under_a_fixed_clock(serve, open_page, home):
    started = int(time.time()) - 1000
    agent = ClaudeWriter(home, clock=lambda: started)
    agent.prompt("Go")
    agent.start("make")
    page = open_page(serve("--now", stamp(started + 20)).ready().url)
    page.wait_for_timeout(2500)
    assert page.locator(".card .doing time").text_content() == "20 s"


def test_the_hint_starts_the_demo_beside_a_console_on_the_configured_port(serve, open_page, tmp_path):
    server = serve().ready()
    command = open_page(server.url).locator("#demo-command").text_content()
    variables = {"HOME": str(tmp_path), "WATCHFLOOR_PORT": str(server.port), "WATCHFLOOR_NO_BROWSER": "1", "PATH": ""}
    with subprocess.Popen(shlex.split(command), env=variables, stdout=subprocess.PIPE, text=True) as demo:
        try:
            (address,) = [word for word in demo.stdout.readline().split() if word.startswith("http")]
            with urlopen(address) as response:
                assert b"simulated" in response.read()
        finally:
            demo.terminate()
