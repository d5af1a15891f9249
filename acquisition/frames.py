"""The framed binary format for serial links, in either direction. Every number is little-endian.

    offset  bytes  field
    0       2      sync: 0xE5, 0x9A
    2       1      type
    3       2      counter: the sender's count of frames sent, of any type, modulo 65536
    5       2      length n of the payload, 0 to 4096
    7       1      header check: 0xFF XOR bytes 2 to 6, so that a damaged length does not stall a receiver
    8       n      payload
    8 + n   4      CRC-32 of bytes 2 to 7 + n, as zlib's: reflected polynomial 0xEDB88320, start and
                   final XOR 0xFFFFFFFF ("123456789" gives 0xCBF43926)

Nothing is escaped. A receiver that finds a bad header or CRC looks for the next sync from byte 1 on, and
ignores types it does not know. Types 0x01 to 0x0F carry samples; 0x10 and above belong to the node firmware.

    0x01 STREAM     float32 samples a second, then 16 bytes for each channel: float32 size of one count in
                    the unit, uint32 count at which the sensor clips (0 if unknown), and the unit as 8 bytes
                    of ASCII padded with zeros ("g", "m/s^2", "N"). A sensor repeats it about once a second.
    0x02 SAMPLES16  uint32 index of the first sample, modulo 2^32, then int16 counts: all channels of the
                    first sample, all of the second, and so on
    0x03 SAMPLES32  the same with int32 counts
"""

import struct
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..common.errors import InputError

SYNC = b"\xe5\x9a"
MAX_PAYLOAD = 4096
STREAM, SAMPLES16, SAMPLES32 = 0x01, 0x02, 0x03
SAMPLE_TYPES = {SAMPLES16: np.dtype("<i2"), SAMPLES32: np.dtype("<i4")}

_FIELDS = struct.Struct("<BHH")
_HEADER_BYTES = 8
_UINT32 = struct.Struct("<I")
_RATE = struct.Struct("<f")
_CHANNEL = struct.Struct("<fI8s")


class Frame(NamedTuple):
    type: int
    counter: int
    payload: bytes


class StreamChannel(NamedTuple):
    scale: float  # of one count, in `unit`
    full_scale_counts: int
    unit: str


class Stream(NamedTuple):
    rate: float
    channels: Sequence[StreamChannel]


def encode(frame_type: int, counter: int, payload: bytes = b"") -> bytes:
    if len(payload) > MAX_PAYLOAD:
        raise InputError(f"a frame holds at most {MAX_PAYLOAD} bytes, not {len(payload)}")
    fields = _FIELDS.pack(frame_type, counter % 2**16, len(payload))
    body = fields + bytes([_header_check(fields, 0)]) + payload
    return SYNC + body + _UINT32.pack(zlib.crc32(body))


class Decoder:
    """Turns bytes, cut anywhere, into checked frames. `skipped` counts the bytes that belonged to none."""

    def __init__(self) -> None:
        self.skipped = 0
        self._rest = b""

    def feed(self, received: bytes) -> list[Frame]:
        data, frames, position = self._rest + received, [], 0
        while True:
            start = data.find(SYNC, position)
            if start < 0:
                start = max(position, len(data) - data.endswith(SYNC[:1]))
            self.skipped += start - position
            position = start
            if start + _HEADER_BYTES > len(data):
                break
            frame_type, counter, length = _FIELDS.unpack_from(data, start + 2)
            end = start + _HEADER_BYTES + length
            if length <= MAX_PAYLOAD and data[start + 7] == _header_check(data, start + 2):
                if end + _UINT32.size > len(data):
                    break
                if zlib.crc32(data[start + 2 : end]) == _UINT32.unpack_from(data, end)[0]:
                    frames.append(Frame(frame_type, counter, data[start + _HEADER_BYTES : end]))
                    position = end + _UINT32.size
                    continue
            position += 1
            self.skipped += 1
        self._rest = data[position:]
        return frames


def encode_stream(counter: int, stream: Stream) -> bytes:
    channels = (_CHANNEL.pack(scale, clip, unit.encode("ascii")) for scale, clip, unit in stream.channels)
    return encode(STREAM, counter, _RATE.pack(stream.rate) + b"".join(channels))


def decode_stream(frame: Frame) -> Stream:
    if len(frame.payload) % _CHANNEL.size != _RATE.size:
        raise InputError(f"a stream frame holds 4 bytes and 16 for each channel, not {len(frame.payload)}")
    channels = [
        StreamChannel(scale, clip, unit.rstrip(b"\0").decode("ascii", "replace"))
        for scale, clip, unit in _CHANNEL.iter_unpack(frame.payload[_RATE.size :])
    ]
    return Stream(_RATE.unpack_from(frame.payload)[0], channels)


def encode_samples(counter: int, first_sample: int, counts: NDArray[Any]) -> bytes:
    """One frame of `counts`: channels x samples, int16 or int32."""
    for frame_type, dtype in SAMPLE_TYPES.items():
        if counts.dtype == dtype:
            return encode(frame_type, counter, _UINT32.pack(first_sample % 2**32) + counts.T.tobytes())
    raise InputError(f"counts are sent as int16 or int32, not {counts.dtype}")


def decode_samples(frame: Frame, channels: int) -> tuple[int, NDArray[Any]]:
    """The index of the first sample, and the counts as channels x samples."""
    dtype, size = SAMPLE_TYPES[frame.type], len(frame.payload) - _UINT32.size
    if size < 0 or size % (channels * dtype.itemsize):
        raise InputError(
            f"a frame of {len(frame.payload)} bytes does not hold samples of {channels} channels"
        )
    counts = np.frombuffer(frame.payload, dtype, offset=_UINT32.size)
    return _UINT32.unpack_from(frame.payload)[0], counts.reshape(-1, channels).T


def _header_check(data: bytes, start: int) -> int:
    return 0xFF ^ data[start] ^ data[start + 1] ^ data[start + 2] ^ data[start + 3] ^ data[start + 4]
