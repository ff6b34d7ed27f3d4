"""Tell which addresses are on this computer. Requests to those never go through a proxy."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        if host == "localhost" or host.endswith(".localhost"):
            return True
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def proxies_for(url: str) -> dict[str, str]:
    """Return the `proxies` argument of requests. An empty address turns a proxy off."""
    return dict.fromkeys(("http", "https", "all"), "") if is_loopback(url) else {}
