import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient
from support import FAILING, eventually, one_turn

from watchfloor import create_app
from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.web import stream

PAGES = ["", "digest", "overview", "sessions", "debt", "flags", "evidence", "usage", "search?q=cart", "sources"]


def test_mounted_under_a_prefix_every_link_stays_inside_and_works(console, home, root):
    one_turn(ClaudeWriter(home), output=FAILING)
    MilpaWriter(root).write("a/b?c", "started", goal="Odd id")
    host = Starlette(routes=[Mount("/admin/agents", create_app(console))])
    with TestClient(host, base_url="http://localhost/admin/agents/") as client:
        links = set()
        for page in PAGES:
            reply = client.get(page)
            assert reply.status_code == 200
            links |= {
                str(reply.url.join(link.replace("&amp;", "&")))
                for link in re.findall(r'(?:href|src|action)="([^"#]+)', reply.text)
            }
        assert len(links) > 20 and all(link.startswith("http://localhost/admin/agents/") for link in links)
        forms = {link for link in links if "/seen?" in link}
        assert {client.get(link).status_code for link in links - forms} == {200}
        assert {client.post(link).status_code for link in forms} == {200}
        assert client.get("api/nothing").json() == {"error": "Not Found"}


def test_with_nothing_to_read_the_page_says_where_it_looked(client, home):
    page = client.get("/").text
    assert str(home / ".claude") in page and "watchfloor demo" in page


def test_the_card_of_an_agent_that_has_written_nothing_leads_to_a_page(client, home):
    agent = ClaudeWriter(home)
    agent.register("idle")
    assert client.get("/session", params={"id": agent.id, "view": "transcript"}).status_code == 200


def test_an_absent_store_package_is_named_on_the_page(open_console):
    page = TestClient(create_app(open_console(event_store="absent_package:store"))).get("/overview").text
    assert "not available" in page.lower() and "absent_package" in page


def test_an_unknown_id_gives_404_and_one_in_two_sources_409(client, home):
    for writer in (ClaudeWriter, CodexWriter):
        writer(home, id="twin").prompt("Go")
    missing = client.get("/api/timeline?session=nobody")
    assert (missing.status_code, missing.json()["found"], missing.json()["error"]) == (404, False, None)
    assert client.get("/api/timeline?session=twin").status_code == 409
    assert client.get("/api/timeline?session=twin&source=codex").json()["row"]["agent"] == "codex"
    assert client.get("/session?id=nobody").status_code == 404


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sessions?limit=5001", "limit"),
        ("sessions?limit=x", "limit"),
        ("sessions?state=asleep", "asleep"),
        ("sessions?since=31/12/2026", "YYYY-MM-DD"),
        ("sessions?colour=red", "colour"),
        ("sessions?source=nothing", "nothing"),
        ("usage?tz=../etc", "time zone"),
        ("usage?by=week", "week"),
        ("evidence?outcome=fine", "outcome"),
        ("debt?offset=-1", "offset"),
        ("evidence?kind=tset", "tset"),
        ("debt?kind=owed", "owed"),
        ("search?q=a&until=soon", "until"),
    ],
)
def test_a_wrong_filter_gets_400_with_its_cause(client, query, cause):
    reply, page = client.get(f"/api/{query}"), client.get(f"/{query}")
    assert (reply.status_code, page.status_code) == (400, 400) and cause in reply.json()["error"] and cause in page.text


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("/search?q=a&words=x", "words"),
        ("/sessions?self=1", "self"),
        ("/debt?self=1", "self"),
        ("/evidence?self=1", "self"),
        ("/usage?self=1", "self"),
        ("/session?id=known&self=1", "self"),
        ("/session?id=known&at=1&limit=3", "limit"),
        ("/part/rows?id=known&self=1", "self"),
        ("/part/event?id=known&position=first", "position"),
        ("/session?id=known&at=top", "at: "),
        ("/overview?self=1", "self"),
    ],
)
def test_a_parameter_named_like_one_of_the_librarys_arguments_gets_400(client, home, address, cause):
    one_turn(ClaudeWriter(home, id="known"))
    reply = client.get(address)
    assert reply.status_code == 400 and cause in reply.text


def test_sessions_sort_and_page(client, home):
    for turns in (2, 3, 1):
        agent = ClaudeWriter(home)
        for _ in range(turns):
            one_turn(agent)
    first = client.get("/api/sessions?sort=tokens&limit=2").json()
    rest = client.get(f"/api/sessions?sort=tokens&limit=2&offset={first['next']}").json()
    assert ([row["tokens_out"] for row in first["rows"] + rest["rows"]], first["total"], rest["next"]) == (
        [90, 60, 30],
        3,
        None,
    )


@pytest.mark.field_report(20)
def test_huge_records_give_bounded_answers(client, agent):
    one_turn(agent, "p " * 2_000_000, "o" * 20_000_000)
    eventually(lambda: client.get("/api/status").json()["index"]["sessions_ready"])
    timeline = client.get("/api/timeline", params={"session": agent.id})
    position = timeline.json()["events"][2]["position"]
    body = client.get("/api/event", params={"session": agent.id, "position": position})
    assert (
        len(timeline.content) < 10_000
        and len(client.get("/session", params={"id": agent.id, "view": "transcript"}).content) < 30_000
    )
    assert body.json()["clipped"] and len(body.content) < 2_000_000


def test_the_openapi_document_describes_every_route(client):
    document = client.get("/api/openapi.json").json()
    routes = {route.path for route in client.app.routes if route.path.startswith("/api/")}
    assert set(document["paths"]) == routes - {"/api/openapi.json"}
    assert set(re.findall(r"#/components/schemas/(\w+)", str(document))) <= set(document["components"]["schemas"])
    assert {"session", "limit", "show"} <= {
        each["name"] for each in document["paths"]["/api/timeline"]["get"]["parameters"]
    }


def test_every_parameter_in_the_openapi_document_has_a_description(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    parameters = [each for path in paths.values() for operation in path.values() for each in operation["parameters"]]
    assert len(parameters) > 70
    assert [each["name"] for each in parameters if not each["description"].endswith(".")] == []


def test_a_call_of_the_open_turn_awaits_its_result_and_an_abandoned_one_has_none(client, agent):
    agent.prompt("Go")
    agent.start("sleep 1")
    agent.interrupt()
    agent.prompt("Again")
    agent.start("sleep 2")
    page = client.get("/session", params={"id": agent.id, "view": "transcript"}).text
    assert re.findall("no result(?: yet)?", page) == ["no result", "no result yet"]


def test_a_slow_tab_gets_only_the_latest_scene(console, home):
    async def watch():
        scenes = stream.Streams(console)._scenes(patience=lambda: 5)
        await anext(scenes)
        for _ in range(3):
            ClaudeWriter(home).prompt("Go")
            console.scene()
        return await anext(scenes)

    with ThreadPoolExecutor(1) as pool:
        assert len(pool.submit(asyncio.run, watch()).result().cards) == 3


def test_an_agent_that_is_not_installed_takes_no_room_on_a_page(client, home):
    one_turn(ClaudeWriter(home))
    for page in ("", "overview", "sessions", "digest", "usage", "debt", "evidence", "search?q=cart"):
        assert not re.search("Copilot|Qwen|Cursor|OpenCode|Gemini", client.get(f"/{page}").text), page
    table, _, folded = client.get("/sources").text.partition("<summary>Where else")
    assert ("Qwen" in table, "Qwen" in folded) == (False, True)
