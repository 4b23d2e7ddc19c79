import subprocess
from hashlib import sha256

import pytest
from starlette.testclient import TestClient

from watchfloor import create_app
from watchfloor.web import guard


@pytest.mark.field_report(30, 31)
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example:80"},
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_on_every_route(client, headers):
    for route in client.app.routes:
        reply = client.request("POST" if "audit" in route.path else "GET", route.path or "/", headers=headers)
        assert reply.status_code == 403 and "access-control-allow-origin" not in reply.headers


def test_every_page_has_a_strict_content_policy(client):
    policy = client.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


@pytest.mark.field_report(30)
def test_any_address_but_loopback_needs_a_token(run):
    refused = run("serve", "--host", "0.0.0.0", "--no-browser")
    assert refused.returncode == 2 and "--token" in refused.stderr


def test_a_token_is_required_everywhere_and_never_printed(serve):
    served = serve("--token", "s3crét", stderr=subprocess.STDOUT)
    for route in ("", "api/status", "api/stream", "static/style.css", "?token=wrong"):
        assert served.http.get(route).status_code == 401
    entered = served.http.get("sessions", params={"token": "s3crét", "state": "done"})
    assert (entered.headers["location"], "HttpOnly" in entered.headers["set-cookie"]) == ("/sessions?state=done", True)
    assert served.http.get("api/status").status_code == 200
    served.process.terminate()
    assert "s3cr" not in served.process.stdout.read()


def test_a_token_is_compared_in_constant_time_as_digests_of_one_length(console, monkeypatch):
    compared = []
    monkeypatch.setattr(guard, "compare_digest", lambda *pair: compared.append(pair))
    client = TestClient(create_app(console, token="abc"), cookies={"watchfloor_access": sha256(b"abc").hexdigest()})
    # The right token by all three ways, and only the stand-in's answer keeps it out.
    assert client.get("/api/status?token=abc", headers={"Authorization": "Bearer abc"}).status_code == 401
    assert [(given == secret, len(given)) for given, secret in compared] == [(True, 64)] * 3


def test_a_bearer_token_works_for_programs(serve):
    assert serve("--token", "abc").http.get("api/status", headers={"Authorization": "Bearer abc"}).status_code == 200


@pytest.mark.parametrize(
    ("site", "mode", "status"),
    [
        ("cross-site", "no-cors", 403),  # An <img> or <script> on another site, which sends no Origin.
        ("cross-site", "cors", 403),
        ("cross-site", "navigate", 200),  # The user followed a link.
        ("same-origin", "cors", 200),
        ("none", "navigate", 200),
    ],
)
def test_another_site_may_link_to_a_page_and_not_embed_one(client, site, mode, status):
    assert client.get("/api/status", headers={"Sec-Fetch-Site": site, "Sec-Fetch-Mode": mode}).status_code == status


def test_our_own_origin_is_let_in_whatever_its_case(client):
    assert client.get("/api/status", headers={"Origin": "http://LOCALHOST"}).status_code == 200


@pytest.mark.parametrize(
    ("settings", "host", "status"),
    [
        ({}, "127.0.0.2:8787", 200),
        ({}, "[::1]:8787", 200),
        ({}, "buildbox", 200),
        ({}, "192.0.2.1", 403),
        ({}, "[2001:db8::1]", 403),
        ({}, "evil.example@localhost", 403),
        ({}, "[localhost", 403),
        ({}, "", 403),
        ({"hosts": ["Agents.example"]}, "agents.example:443", 200),
        ({"hosts": ["agents.example"]}, "localhost", 200),
        ({"hosts": ["agents.example"]}, "buildbox", 403),
        ({"token": "abc"}, "192.0.2.1", 200),
        ({"token": "abc"}, "evil.example", 403),
    ],
)
def test_it_answers_only_under_names_that_no_stranger_controls(console, settings, host, status):
    client = TestClient(create_app(console, **settings))
    assert client.get("/api/status", headers={"Host": host, "Authorization": "Bearer abc"}).status_code == status


@pytest.mark.parametrize(("path", "location"), [("/debt", "/debt"), ("//evil.example", "/evil.example")])
def test_entering_with_a_token_leads_to_a_page_of_ours_without_it(console, path, location):
    client = TestClient(create_app(console, token="abc"), follow_redirects=False)
    assert client.get(f"http://localhost{path}?token=abc").headers["location"] == location


def test_records_are_never_cached_and_static_files_may_be(client):
    assert client.get("/api/sessions").headers["cache-control"] == "no-store"
    assert "cache-control" not in client.get("/static/icon.svg").headers


def test_a_server_that_announces_its_start_is_let_through(console):
    """That is the ASGI lifespan, which has no Host header to check."""
    with TestClient(create_app(console, token="abc")) as client:
        assert client.get("/api/status").status_code == 401
