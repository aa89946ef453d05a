import json

import pytest

import toolloop
from scripts.scripted import Fail, Say, scripted_server
from toolloop import Settings, ToolLoopError, api_model
from toolloop.models.providers import PROVIDERS
from toolloop.records import recorded

from .using import asked

KEY = "sk-marker-0123456789"


@pytest.fixture
def keyed(provider, server):
    return api_model(provider, "m", server.url, settings=Settings(keys={server.url: KEY}))


async def test_an_echoed_key_is_in_no_event_or_record(server, keyed):
    server.script(Say(f"It is {KEY}, sk", [("calculator", {"expression": KEY})], reasoning=f"So, {KEY}"))
    events = []
    with toolloop.watching(events.append):
        chat = await toolloop.think(asked(), keyed, [toolloop.calculator_tool()])
    assert chat.last.text == "It is [key], sk"
    assert KEY in str(server.seen[-1].headers)
    assert "marker" not in str(events) + json.dumps(recorded(chat.last)) + repr(keyed)


@pytest.mark.parametrize(
    "line", [Fail(401, f"Bad key {KEY}"), Say(error=KEY), Fail(500, {"error": "x" * 490 + KEY})]
)
async def test_an_echoed_key_is_in_no_error(server, keyed, line):
    server.script(line)
    with pytest.raises(ToolLoopError) as caught:
        await toolloop.think(asked(), keyed)
    assert "sk-mark" not in str(caught.value)


async def test_a_redirect_or_another_port_never_gets_the_key(server, provider, keyed):
    with scripted_server() as other:
        server.script(Fail(307, "", {"Location": f"{other.url}/chat/completions"}))
        other.script("Hello.")
        with pytest.raises(ToolLoopError):
            await toolloop.think(asked(), keyed)
        await toolloop.think(
            asked(), api_model(provider, "m", other.url, settings=Settings(keys={server.url: KEY}))
        )
        assert len(other.requests) == 1
        assert KEY not in str([request.headers for request in other.seen])


@pytest.mark.parametrize("vendor", [name for name, row in PROVIDERS.items() if row.key_variable])
async def test_a_vendors_key_is_bound_to_its_own_origin(server, monkeypatch, vendor):
    monkeypatch.setenv(PROVIDERS[vendor].key_variable, KEY)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.invalid")
    assert api_model(vendor, "m").server.secret == KEY
    server.script("Hello.")
    await toolloop.think(asked(), api_model(vendor, "m", server.url))
    assert KEY not in str([request.headers for request in server.seen])


@pytest.mark.parametrize(
    "url", ["http://llm.invalid/v1", "http://127.0.0.1.invalid", "http://localhost@llm.invalid", "file:///v1"]
)
def test_a_server_that_is_not_allowed_is_refused_before_any_request(url):
    with pytest.raises(ToolLoopError):
        api_model("openai-compatible", "m", url)


def test_the_user_allows_a_server_or_adds_a_provider():
    settings = Settings(
        allowed_servers=["http://llm.invalid:81/v1"], providers={"mine": {"url": "https://b.invalid/v2"}}
    )
    assert (
        api_model("vllm", "m", "llm.invalid:81", settings=settings).server.url == "http://llm.invalid:81/v1"
    )
    assert api_model("mine", "m", settings=settings).server.url == "https://b.invalid/v2"


@pytest.mark.parametrize(
    "text", ['{"keys": {"sk-secret": "x"}}', '{"sk-secret": 1}', '{"keys": "sk-secret', "[]"]
)
def test_a_mistake_in_the_settings_names_the_file_and_no_key(tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    with pytest.raises(ToolLoopError, match=r"settings\.json") as caught:
        Settings.load(tmp_path / "settings.json")
    assert "sk-secret" not in str(caught.value)


def test_settings_come_back_as_they_were_saved(tmp_path):
    settings = Settings.load(tmp_path / "new" / "settings.json")
    settings = settings.changed(keys={"https://a.invalid/v1": f" {KEY}\n"}).changed(
        allowed_folders=[tmp_path / "画"]
    )
    settings.save()
    assert Settings.load(settings.file) == settings
    assert settings.keys["https://a.invalid"].get_secret_value() == KEY
