"""Checking a camera's certificate, alike for Python's connections and for FFmpeg's."""

from __future__ import annotations

import os
import socket
import ssl
from typing import Any
from urllib.parse import urlsplit

import av

from edgeshot.errors import InputError
from edgeshot.live.sources.address import Address

PORTS = {"https": 443, "rtsps": 322}
FIRST_TO_VERIFY_RTSPS = 62  # the version of libavformat in FFmpeg 8
LEGACY_SERVER_CONNECT = 0x4  # OpenSSL's option, which Python names only from 3.12


def context_for(address: Address) -> ssl.SSLContext:
    """A certificate that the user gives is trusted under any name, since a camera's has none.

    That camera may also use the old ciphers and versions of TLS that are all that many have.
    """
    try:
        context = ssl.create_default_context(cafile=address.ca_file)
    except OSError:
        raise InputError(f"{address.ca_file}: not a file of certificates in PEM form") from None
    if address.ca_file:
        context.check_hostname, context.verify_flags = False, ssl.VERIFY_X509_PARTIAL_CHAIN
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.options |= LEGACY_SERVER_CONNECT
    return context


def check_settings(address: Address) -> None:
    """Raise now what would fail at every connection."""
    if address.scheme == "rtsps" and av.library_versions["libavformat"][0] < FIRST_TO_VERIFY_RTSPS:
        raise InputError("this PyAV cannot check an rtsps:// camera; run `pip install -U av`")
    if address.ca_file:
        context_for(address)


def ffmpeg_options(address: Address, timeout: float) -> dict[str, str]:
    """Python shakes hands first, since FFmpeg reports any fault as an input/output error."""
    if address.scheme not in PORTS:
        return {}
    parts = urlsplit(address.location)
    host = parts.hostname or ""
    with (
        socket.create_connection((host, parts.port or PORTS[address.scheme]), timeout) as plain,
        context_for(address).wrap_socket(plain, server_hostname=host) as secure,
    ):
        name = _name_in(secure.getpeercert()) if address.ca_file else None
    ca_file = address.ca_file or ssl.get_default_verify_paths().cafile
    options = {"tls_verify": "1", "ca_file": ca_file and os.fspath(ca_file), "verifyhost": name}
    return {key: value for key, value in options.items() if value}


def _name_in(certificate: Any) -> str | None:
    subject = [pair for part in certificate["subject"] for pair in part]
    names = (*certificate.get("subjectAltName", ()), *subject)
    return next((name for kind, name in names if kind in ("DNS", "IP Address", "commonName")), None)
