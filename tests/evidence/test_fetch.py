import gzip
import itertools
import socket
import ssl
import subprocess
import tracemalloc
from ipaddress import ip_address

import pytest

from components.evidence import fetch as fetching
from components.evidence.fetch import MAX_BYTES, MAX_REDIRECTS, Download, FetchFailed, fetch, is_public
from tests.evidence.fake_web import HOST, PUBLIC
from tests.evidence.fake_web import web as web

HTML = ["text/html"]
GZIP = {"Content-Encoding": "gzip"}
PUBLIC_V6 = "2606:2800:220:1::1"


@pytest.fixture(autouse=True)
def only_our_server(web, monkeypatch):
    """A second fence, at the socket, which holds even if fetching stops going through httpcore."""
    connect = socket.socket.connect

    def fenced(sock, address):
        assert address == web.server_address
        return connect(sock, address)

    monkeypatch.setattr(socket.socket, "connect", fenced)


@pytest.mark.parametrize(
    "address",
    [
        *["127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1", "192.0.0.100"],
        *["224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff0e::1", "2001::1"],
        *["::ffff:127.0.0.1", "::ffff:100.64.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"],
    ],
)
def test_an_address_off_the_internet_is_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", [PUBLIC, PUBLIC_V6, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"])
def test_an_internet_address_is_public_in_any_form(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "2130706433", "0x7f.1", "[::1]", "[::ffff:127.0.0.1]", "inner.test", "mixed.test"]
)
async def test_a_private_host_is_never_dialled_directly_or_after_a_redirect(web, host):
    web.hosts |= {"inner.test": ["127.0.0.1"], "mixed.test": [PUBLIC, "127.0.0.1"]}
    private = f"http://{host}:{web.server_port}/"
    for url in (private, web.redirect("/away", private)):
        with pytest.raises(FetchFailed, match="not a public host"):
            await fetch(url, HTML)
    assert web.dialled == [(PUBLIC, 80)]
    assert web.requests == [(HOST, "/away")]


async def test_the_checked_address_is_dialled_without_a_second_look_up_or_a_proxy(web, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{web.server_port}")
    web.page("/a?b=c", "Hello")
    assert await fetch(f"http://{HOST}:8080/a?b=c", HTML) == Download("text/html", "utf-8", b"Hello")
    assert (web.looked_up, web.dialled, web.requests) == ([HOST], [(PUBLIC, 8080)], [(f"{HOST}:8080", "/a?b=c")])


async def test_the_next_address_is_tried_when_one_is_unreachable(web):
    web.hosts[HOST] = [PUBLIC_V6, PUBLIC]
    web.unreachable.add(PUBLIC_V6)
    assert (await fetch(web.page("/", "Hello"), HTML)).body == b"Hello"
    assert web.dialled == [(PUBLIC_V6, 80), (PUBLIC, 80)]


async def test_the_certificate_is_checked_against_the_name(web, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run([*command.split(), "-addext", f"subjectAltName=DNS:{HOST}"], cwd=tmp_path, check=True)
    web.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    web.tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    monkeypatch.setattr(fetching, "_certificates", lambda: ssl.create_default_context(cafile=tmp_path / "cert"))
    web.hosts["other.test"] = [PUBLIC]
    web.page("/", "Hello", headers={"Content-Length": "5"})
    assert (await fetch(f"https://{HOST}/", HTML)).body == b"Hello"
    with pytest.raises(FetchFailed) as failure:
        await fetch("https://other.test/", HTML)
    assert "Hostname mismatch" in str(failure.value.__cause__)


async def test_redirects_are_followed_by_name_up_to_the_limit(web):
    web.page("/0", "Arrived")
    urls = [web.redirect(f"/{hops}", f"{hops - 1}") for hops in range(1, MAX_REDIRECTS + 2)]
    assert (await fetch(urls[-2], HTML)).body == b"Arrived"
    assert {host for host, _ in web.requests} == {HOST}
    with pytest.raises(FetchFailed, match="redirects more than"):
        await fetch(urls[-1], HTML)


@pytest.mark.parametrize(
    "url", [f"ftp://{HOST}/", "mailto:a", "http://[oops/", "http://xn--0/", f"http://{HOST}:99999/", "http://no.test/"]
)
async def test_a_bad_url_fails_plainly_also_as_a_redirect(web, url):
    for start in (url, web.redirect("/away", url)):
        with pytest.raises(FetchFailed):
            await fetch(start, HTML)
    assert web.dialled == [(PUBLIC, 80)]


@pytest.mark.parametrize(("pack", "headers"), [(bytes, {}), (gzip.compress, GZIP)])
async def test_the_size_limit_is_exact(web, pack, headers):
    assert (await fetch(web.page("/", pack(bytes(MAX_BYTES)), headers=headers), HTML)).body == bytes(MAX_BYTES)
    with pytest.raises(FetchFailed, match="larger than"):
        await fetch(web.page("/", pack(bytes(MAX_BYTES + 1)), headers=headers), HTML)


async def test_an_endless_page_is_dropped(web):
    with pytest.raises(FetchFailed, match="larger than"):
        await fetch(web.page("/", lambda: itertools.repeat(bytes(65536))), HTML)


async def test_a_highly_compressed_page_is_never_held_in_memory(web):
    url = web.page("/", gzip.compress(bytes(20 * MAX_BYTES)), headers=GZIP)
    tracemalloc.start()
    with pytest.raises(FetchFailed, match="larger than"):
        await fetch(url, HTML)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * MAX_BYTES


async def test_a_trickle_is_cut_off_by_the_total_time(web, monkeypatch):
    def trickle():
        while not web.closing.wait(0.02):
            yield "."

    monkeypatch.setattr(fetching, "TOTAL_SECONDS", 0.2)
    with pytest.raises(FetchFailed, match="took more than"):
        await fetch(web.page("/", trickle), HTML)


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 500},
        {"headers": {"Content-Type": "video/mp4"}},
        {"headers": {"Content-Encoding": "br"}},
        {"headers": GZIP},
        {"headers": {"Content-Length": "100"}},
    ],
)
async def test_an_unusable_reply_fails_plainly(web, reply):
    with pytest.raises(FetchFailed):
        await fetch(web.page("/", "Hello", **reply), HTML)
