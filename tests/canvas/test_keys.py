import json

import pytest

from scripts.scripted import Fail, Say

from ..host import VENDOR_KEY

KEY = "sk-marker-9876543210"


@pytest.mark.parametrize("provider", ["openai-compatible", "ollama", "anthropic", "openai"])
def test_a_key_goes_to_its_own_server_and_into_nothing_that_is_shared(host, server, g, provider):
    seen = [host.ask("settings/change", field="keys", entry=server.url, value=KEY)]
    server.script(Say(f"Your key is {KEY}", reasoning=KEY), Fail(401, {"error": f"Incorrect key {KEY}"}))
    server.pages["/models"] = server.pages["/v1/models"] = server.pages["/api/tags"] = Fail(
        401, {"error": KEY}
    )
    g.set(g.model, provider=provider)
    first = g.llm()
    inspect = g.add("Inspect", chat=first)
    for shown in (first[1], *(inspect[slot] for slot in range(3))):
        g.preview(shown)
    save = g.host(
        "SaveImage",
        images=g.host("EmptyImage", width=8, height=8, batch_size=1, color=0),
        filename_prefix=provider,
    )
    good = host.run(g)
    seen += [
        good.events,
        (host.base / "output" / good.shown(save, "images")[0]["filename"]).read_bytes(),
        host.ask("trace"),
    ]
    g.preview((second := g.llm(chat=first))[1])
    seen += [
        host.fails(g, second, "valid key").events,
        host.ask("settings"),
        (host.base / "log.txt").read_text(),
    ]
    assert KEY in str(server.seen[-1].headers)
    public = [
        "/history",
        "/internal/logs/raw",
        "/settings",
        "/object_info",
        "/userdata/..%2F__toolloop%2Fsettings.json",
    ]
    seen += [host.request("GET", path).text for path in public]
    for route, fields in (
        ("settings/test", {"server": server.url}),
        ("model-names", {"provider": provider, "base_url": server.url}),
    ):
        seen.append(refusal := host.request("POST", f"/toolloop/{route}", json=fields).json())
        assert "valid key" in refusal["error"]
    assert "sk-marker" not in str(seen)


def test_a_workflow_cannot_redirect_a_vendors_key(host, server, g):
    server.script("Hello.")
    g.set(g.model, provider="openai")
    g.preview(g.llm()[1])
    host.run(g)
    assert VENDOR_KEY not in str([request.headers for request in server.seen])


def test_an_unknown_server_or_provider_says_how_to_add_it(host, server, g):
    server.script("Hello.")
    g.preview(g.llm()[1])
    g.set(g.model, base_url="https://llm.invalid/v1")
    host.fails(g, g.model, "nothing was sent", "allowed servers")
    g.set(g.model, provider="mine", base_url="")
    host.fails(g, g.model, "no provider 'mine'", "settings")
    host.ask("settings/change", field="providers", entry="mine", value={"url": server.url})
    assert '"mine"' in host.request("GET", "/object_info/ToolLoop_ApiModel").text
    host.run(g)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "https://other.invalid", "Host": "192.0.2.1"},
        {"Origin": "http://rebound.invalid", "Host": "rebound.invalid"},
        {"Sec-Fetch-Site": "same-site"},
        {"Content-Type": "text/plain"},
    ],
)
def test_settings_refuse_other_origins(host, headers):
    change = json.dumps({"field": "allowed_servers", "entry": "https://llm.invalid"})
    headers = {"Content-Type": "application/json"} | headers
    assert (
        host.request("POST", "/toolloop/settings/change", content=change, headers=headers).status_code == 403
    )
    assert host.ask("settings")["allowed_servers"] == []
