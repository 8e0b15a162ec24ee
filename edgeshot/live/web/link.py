"""The link that `serve` prints, in forms that a phone can use."""

from __future__ import annotations

import socket
from contextlib import suppress
from urllib.parse import quote

WILDCARDS = ("0.0.0.0", "::", "")
ANY_ROUTED_ADDRESS = "192.0.2.1", 9  # reserved for documentation


def links_to(host: str, port: int, token: str | None) -> list[str]:
    """For a wildcard, its address, and then its name, which many phones cannot look up."""
    hosts = [*_own_address(), socket.gethostname()] if host in WILDCARDS else [host]
    query = f"?token={quote(token, safe='')}" if token else ""
    return [f"http://{f'[{each}]' if ':' in each else each}:{port}/{query}" for each in hosts]


def _own_address() -> list[str]:
    """Connecting a datagram socket sends nothing; it only picks the route."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(ANY_ROUTED_ADDRESS)
        return [probe.getsockname()[0]]
    return []
