"""Web and file tools. Every name resolves, by a stub, to the test's own loopback servers."""

import asyncio
import gzip
import sys

import pytest
from aiohttp import web as served

from scripts.scripted import Fail, scripted_server
from toolloop import Settings, ToolLoopError
from toolloop.tools.folder import file_tools
from toolloop.tools.web import search
from toolloop.tools.web.fetch import fetch_tool
from toolloop.tools.web.guard import Web, is_public
from toolloop.tools.web.http import http_tool

from .using import observed

KEY = "tool-key-0123456789"


async def loopback(_):
    return ["127.0.0.1"]


@pytest.fixture
def site(server):
    return f"http://site.test:{server.port}"


@pytest.fixture
def web(site):
    settings = Settings(
        private_addresses=[site], tool_keys={site: KEY}, keys={site: "model-key"}, searxng_url=site
    )
    return Web(settings, loopback, timeout=2)


async def fetched(web, url, **arguments):
    return await observed([fetch_tool(web)], "fetch_page", url=url, **arguments)


def html(body, **options):
    return lambda _: served.Response(body=body, content_type="text/html", **options)


@pytest.mark.parametrize(
    "address",
    [
        "10.1.2.3",
        "100.64.0.1",
        "169.254.0.7",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "fd00::1",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)
    assert is_public("93.184.216.34") and is_public("64:ff9b::5db8:d822")


async def test_a_page_comes_as_markdown_in_parts(server, site, web):
    page = '<meta charset="gbk"><nav>Menu</nav><h1>标题</h1><a href="/b">next</a><script>x()</script>'
    server.pages["/a"] = html((page + "<p>word</p>" * 1500).encode("gbk"))
    text = (await fetched(web, f"{site}/a")).text
    assert text.startswith(f"# 标题\n\n[next]({site}/b)\n\nword") and text.endswith(
        "Ask for part 2 to read on.]"
    )
    assert (await fetched(web, f"{site}/a", part=2)).text.endswith("[Part 2 of 2.]")
    assert server.seen[-1].host == f"site.test:{server.port}"
    assert "Authorization" not in server.seen[-1].headers


async def test_a_private_address_is_refused_also_after_a_redirect(server, site, web):
    with scripted_server() as inner:
        server.pages["/go"] = Fail(302, "", {"Location": f"http://inner.test:{inner.port}/"})
        for url in (inner.url, f"http://inner.test:{inner.port}", f"{site}/go"):
            assert "private address" in (await fetched(web, url)).text
            assert "private address" in (await observed([http_tool(web, "t", "", url)], "t")).text
        assert not inner.seen
    assert "Only http" in (await fetched(web, "ftp://site.test/a")).text


async def test_size_time_and_redirects_are_capped(server, site, web):
    server.pages["/bomb"] = html(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"})
    server.pages["/slow"] = lambda _: asyncio.sleep(60)
    server.pages["/loop"] = Fail(302, "", {"Location": "/loop"})
    for path, words in (
        ("bomb", "over 5 MB"),
        ("slow", "over 2 seconds"),
        ("loop", "over 5 times"),
        ("no", "404"),
    ):
        result = await fetched(web, f"{site}/{path}")
        assert result.failed and words in result.text


async def test_http_arguments_are_encoded_and_cannot_change_the_host(server, site, web):
    tool = http_tool(web, "find", "", f"{site}/items/{{id}}?q={{{{ q }}}}", "count: integer")
    await observed([tool], "find", id="../@x.test/#", q="画&admin=1", count=2)
    assert server.seen[-1].raw_path == "/items/..%2F%40x.test%2F%23?q=%E7%94%BB%26admin%3D1&count=2"
    assert (await observed([tool], "find", id="..", q="", count=1)).failed
    assert len(server.seen) == 1
    for url in ("http://{host}/a", "http://site.test{rest}", "http://site.test:{port}/", "{url}"):
        with pytest.raises(ToolLoopError, match="fixed server"):
            http_tool(web, "t", "", url)


async def test_http_posts_json_and_its_key_stays_with_its_origin(server, site, web):
    server.pages["/post"] = lambda body: {"got": body, "key": KEY}
    result = await observed([http_tool(web, "t", "", f"{site}/post", "n: integer", "POST")], "t", n=3)
    assert result.text == '{"got": {"n": 3}, "key": "[key]"}'
    assert server.seen[-1].headers["Authorization"] == f"Bearer {KEY}"
    server.pages["/go"] = Fail(307, "", {"Location": f"http://other.test:{server.port}/post"})
    wide = Web(web.settings.changed(private_addresses=["127.0.0.1"]), loopback)
    await observed([http_tool(wide, "t", "", f"{site}/go")], "t")
    assert server.seen[-1].path == "/post" and "Authorization" not in server.seen[-1].headers


async def test_search_engines(server, site, web, monkeypatch):
    hit = {
        "title": "Ink",
        "url": "https://a.test",
        "content": "Black &amp; wet",
        "description": "<strong>Black</strong> & wet",
    }
    server.pages["/search"], server.pages["/brave"] = {"results": [hit]}, {"web": {"results": [hit]}}
    server.pages["/zh"] = {
        "query": {"pages": [{"index": 1, "title": "Ink", "fullurl": hit["url"], "extract": "Black & wet"}]}
    }
    monkeypatch.setattr(search, "BRAVE_URL", f"{site}/brave")
    monkeypatch.setattr(
        "ddgs.ddgs.DDGS.text", lambda *_, **__: [hit | {"href": hit["url"], "body": "Black & wet"}]
    )
    tools = [search.search_tool(web, engine) for engine in search.ENGINES]
    for tool in (*tools, search.wikipedia_tool(web, "ZH", url=f"{site}/{{language}}")):
        assert (await observed([tool], tool.name, query="墨")).text == "Ink\nhttps://a.test\nBlack & wet"
    assert [request.headers.get("X-Subscription-Token") for request in server.seen] == [None, KEY, None]


def test_what_search_lacks_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ddgs", None)
    monkeypatch.delenv("BRAVE_API_KEY", raising=False)
    for engine, words in (
        ("ddgs", 'pip install "ddgs"'),
        ("searxng", "settings"),
        ("brave", "BRAVE_API_KEY"),
    ):
        with pytest.raises(ToolLoopError, match=words):
            search.search_tool(Web(Settings()), engine)


async def test_files_are_listed_read_and_written(tmp_path):
    (tmp_path / "我的.txt").write_bytes("你好，世界。".encode("gbk"))
    tools = file_tools(tmp_path, may_write=True)
    for text in ("first", "second"):
        assert not (await observed(tools, "write_file", path="new\\a.md", text=text)).failed
    assert (await observed(tools, "list_files")).text == "new/\n我的.txt"
    assert [(await observed(tools, "read_file", path=path)).text for path in ("我的.txt", "new/a.md")] == [
        "你好，世界。",
        "second",
    ]
    for path in ("我的.txt", "run.py"):
        assert (await observed(tools, "write_file", path=path, text="x")).failed
    assert "write_file" not in [tool.name for tool in file_tools(tmp_path)]


async def test_file_tools_stay_in_their_folder(tmp_path):
    (inside := tmp_path / "in").mkdir()
    (secret := tmp_path / "secret.txt").write_text("hidden")
    (inside / "link").symlink_to(tmp_path)
    (inside / "dangling.txt").symlink_to(tmp_path / "new.txt")
    tools = file_tools(inside, may_write=True)
    for path in (
        "../secret.txt",
        "..\\secret.txt",
        str(secret),
        "C:secret.txt",
        "link/secret.txt",
        "dangling.txt",
        "nul.txt",
    ):
        assert "outside" in (await observed(tools, "read_file", path=path)).text
        assert "outside" in (await observed(tools, "write_file", path=path, text="x")).text
    assert "outside" in (await observed(tools, "list_files", folder="link")).text
