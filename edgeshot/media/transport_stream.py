"""Tells an MPEG transport stream that was cut short from one that lost packets on the way.

A transport stream states no length, and FFmpeg reports both faults alike. The difference is in
its last packets: a frame rarely fills its last packet exactly, so the muxer pads that one
(ISO/IEC 13818-1, "stuffing"). A stream that is damaged at its end, and whose last packet is not
padded, stopped in the middle of a frame.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import BinaryIO, NamedTuple

from edgeshot.media.containers import open_container, packets_of

# Bytes from one packet to the next: plain, with Blu-ray's timecode before each packet, and with
# DVB's error correction after each.
PACKET_STRIDES = (188, 192, 204)
WHOLE_ENDINGS = (188, 204)  # bytes from the start of the last packet to the end of a whole file
SYNC_BYTE = b"\x47"  # starts every packet
SYNC_PACKETS = 5  # this many sync bytes, one stride apart, show where the packets lie
TAIL_BYTES = 1 << 20  # searched for each stream's last packet

PID_MASK = 0x1FFF  # in bytes 1 and 2: the stream that a packet belongs to
HAS_PAYLOAD, HAS_ADAPTATION_FIELD = 0x10, 0x20  # in byte 3
HEADER_BYTES = 4
STUFFING_BYTE = 0xFF


class Losses(NamedTuple):
    """Where packets are missing from a transport stream."""

    anywhere: bool
    pids_at_end: set[int]  # the streams whose last frame lacks some


def find_losses(file: BinaryIO) -> Losses:
    """Read `file` from its start without decoding it, and return where it lacks packets.

    This is a pass of its own because FFmpeg's parsers, which decoding needs, often drop the flag
    that marks a frame as incomplete.
    """
    anywhere, last_is_corrupt = False, {}
    file.seek(0)
    with open_container(file, "mpegts", {"fflags": "noparse+nofillin"}) as container:
        for packet in packets_of(container):
            if packet.size:
                anywhere |= packet.is_corrupt
                last_is_corrupt[packet.stream.id] = packet.is_corrupt
    return Losses(anywhere, {pid for pid, corrupt in last_is_corrupt.items() if corrupt})


def is_cut_short(file: BinaryIO, damaged_pids: Collection[int]) -> bool:
    """Return whether `file` ends inside a packet, or inside a frame.

    `damaged_pids` are the streams in whose last frames FFmpeg found damage. A cut that falls
    exactly between two frames leaves a valid, shorter recording, and is not found.
    """
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
    packets = _packets_from_last(file.read())
    if packets and len(packets[0]) not in WHOLE_ENDINGS:
        return True
    last_by_pid = {
        int.from_bytes(packet[1:3], "big") & PID_MASK: packet
        for packet in reversed(packets)
        if packet[3] & HAS_PAYLOAD
    }
    return any(not _is_padded(last_by_pid[pid]) for pid in damaged_pids if pid in last_by_pid)


def _packets_from_last(tail: bytes) -> list[bytes]:
    """Split the end of a file into packets, the last first. It has none if it ends in filler."""
    for stride in PACKET_STRIDES:
        for last in range(max(len(tail) - stride, 0), len(tail)):
            if tail[last::-stride].startswith(SYNC_BYTE * SYNC_PACKETS):
                return [tail[start : start + stride] for start in range(last, -1, -stride)]
    return []


def _is_padded(packet: bytes) -> bool:
    """Return whether the packet has an adaptation field that is there to take up room."""
    if not packet[3] & HAS_ADAPTATION_FIELD:
        return False
    length = packet[HEADER_BYTES]
    field = packet[HEADER_BYTES + 1 :][:length]  # a byte of flags, what they announce, stuffing
    return not field or field[0] == 0 or field[-1] == STUFFING_BYTE
