"""Make HTTP clients. Requests to this computer never go through a proxy."""

import os
import time
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx

UNCOMPRESSED = {"Accept-Encoding": "identity"}
"""For a reply whose size is limited, since a small compressed one may unpack to any size."""


def is_loopback(url: str) -> bool:
    """Return whether the address is on this computer."""
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        if host == "localhost" or host.endswith(".localhost"):
            return True
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def _is_in_unproxied_network(url: str) -> bool:
    """Return whether NO_PROXY has a range such as 10.0.0.0/8 that holds it. httpx ignores those."""
    for entry in (os.getenv("no_proxy") or os.getenv("NO_PROXY") or "").split(","):
        with suppress(ValueError):
            if ip_address(urlsplit(url).hostname or "") in ip_network(entry.strip(), strict=False):
                return True
    return False


@cache
def _tls_context(authorities: str | None) -> "SSLContext":
    """Load the trusted certificates from a file or a folder, or else the usual ones."""
    import ssl

    import httpx

    if not authorities:
        return httpx.create_ssl_context()
    if Path(authorities).is_dir():
        return ssl.create_default_context(capath=authorities)
    return ssl.create_default_context(cafile=authorities)


def http_client(url: str, **options: Any) -> "httpx.Client":
    """Make a client for `url`. Raises OSError if a proxy or certificate variable is unusable."""
    import httpx

    try:
        is_direct = is_loopback(url) or _is_in_unproxied_network(url)
        tls = _tls_context(os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE"))
        transport = httpx.HTTPTransport(verify=tls) if is_direct else None  # it takes no proxy
        return httpx.Client(verify=tls, transport=transport, **options)
    except (ValueError, httpx.InvalidURL) as error:
        raise OSError(f"The address or a proxy variable cannot be used: {error}") from error


def retry_after(header: str) -> float | None:
    """Return the seconds that a Retry-After header asks for, or None if it names none."""
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        if header.isdigit():
            return float(header)
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None
