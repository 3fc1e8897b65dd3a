"""Downloading a page whose address a stranger chose: from public hosts only, and bounded in size and time.

Proxy settings are ignored, because a proxy would look the name up again and could reach another address.
"""

import asyncio
import functools
import socket
import ssl
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

# After decompression. Room for a very long article, which still takes only seconds to extract.
MAX_BYTES = 3_000_000
# For everything from the first look-up to the last byte. An answer waits for its slowest page.
TOTAL_SECONDS = 8.0
# Short enough that a host's second address still gets its turn.
CONNECT_SECONDS = 3.0
MAX_REDIRECTS = 5

_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Studiolo)", "Accept-Encoding": "gzip"}
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # Python before 3.11.10 calls most of it global.


class FetchFailed(Exception):
    """A page that was refused or could not be downloaded."""


@dataclass(frozen=True)
class Download:
    media_type: str
    charset: str | None
    body: bytes


async def fetch(url: str, media_types: Collection[str]) -> Download:
    """The page, if it has one of these types. Anything else raises FetchFailed."""
    try:
        async with asyncio.timeout(TOTAL_SECONDS):
            target = httpx.URL(url)
            for _ in range(MAX_REDIRECTS + 1):
                reply = await _get(target, media_types)
                if isinstance(reply, Download):
                    return reply
                target = reply
    except TimeoutError as error:
        raise FetchFailed(f"The page took more than {TOTAL_SECONDS:g} seconds.") from error
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
        raise FetchFailed(f"The page could not be downloaded: {error!r}") from error
    raise FetchFailed(f"The page redirects more than {MAX_REDIRECTS} times.")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """An IPv6 address that carries an IPv4 one is judged by what it carries."""
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
    carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
    return is_public(carried) if carried else address.is_global and address in _GLOBAL_UNICAST


async def _get(url: httpx.URL, media_types: Collection[str]) -> Download | httpx.URL:
    """The page, or the URL that it redirects to."""
    addresses = await _public_addresses(url)
    # A client for each hop, so that one name's cookies and TLS session never serve another at the same address.
    async with await asyncio.to_thread(_client) as client:
        response = await _open(client, url, addresses)
        if response.has_redirect_location:
            return url.join(response.headers["Location"])
        response.raise_for_status()
        media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if media_type not in media_types:
            raise FetchFailed(f"The page is of the type {media_type!r}.")
        return Download(media_type, response.charset_encoding, await _body(response))


async def _public_addresses(url: httpx.URL) -> list[str]:
    if url.scheme not in ("http", "https") or not url.raw_host or not 0 <= (url.port or 0) < 2**16:
        raise FetchFailed(f"{url} is not a web address.")
    found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    addresses = [str(entry[4][0]) for entry in found]
    if not all(is_public(ip_address(address)) for address in addresses):
        raise FetchFailed(f"{url.host} is not a public host.")
    return addresses


async def _open(client: httpx.AsyncClient, url: httpx.URL, addresses: list[str]) -> httpx.Response:
    """Dials the checked addresses and never the name, which a second look-up could point elsewhere."""
    failure = None
    for address in addresses:
        request = client.build_request(
            "GET",
            url.copy_with(host=address),
            headers={"Host": url.netloc.decode()},
            extensions={"sni_hostname": url.raw_host.decode()},  # The certificate is still checked against the name.
        )
        try:
            return await client.send(request, stream=True)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            failure = error
    raise FetchFailed(f"{url.host} could not be reached.") from failure


async def _body(response: httpx.Response) -> bytes:
    """Inflated here, because httpx inflates a chunk whole, and one chunk can hold many times the limit."""
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise FetchFailed(f"The page has the encoding {encoding!r}, which was not asked for.")
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > MAX_BYTES:
            break
    content = bytes(body)
    if encoding == "gzip":
        content = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_BYTES + 1)
    if max(len(body), len(content)) > MAX_BYTES:
        raise FetchFailed(f"The page is larger than {MAX_BYTES:,} bytes.")
    return content


def _client() -> httpx.AsyncClient:
    timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
    return httpx.AsyncClient(headers=_HEADERS, timeout=timeout, verify=_certificates(), trust_env=False)


@functools.cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
