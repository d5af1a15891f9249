import numpy as np
import pytest

from edgeshm.acquisition import frames
from edgeshm.common.errors import InputError


def bitwise_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xEDB88320 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def test_the_bytes_are_as_documented():
    body = bytes([0x02, 0x34, 0x12, 8, 0, 0xFF ^ 0x02 ^ 0x34 ^ 0x12 ^ 8, 7, 0, 0, 0, 1, 0, 0xFE, 0xFF])
    sent = frames.encode_samples(0x11234, 2**32 + 7, np.array([[1], [-2]], np.int16))
    assert sent == b"\xe5\x9a" + body + bitwise_crc(body).to_bytes(4, "little")


@pytest.mark.parametrize("step", [1, 7, 10_000])
def test_frames_survive_any_cut_and_sync_bytes_in_the_payload(step):
    sent = [frames.Frame(0x10 + n, n, (frames.SYNC + bytes([n])) * n) for n in range(30)]
    data, decoder = b"boot\xe5" + b"".join(frames.encode(*frame) for frame in sent), frames.Decoder()
    assert [f for at in range(0, len(data), step) for f in decoder.feed(data[at : at + step])] == sent
    assert decoder.skipped == 5


def test_a_damaged_or_lost_byte_costs_only_its_own_frame():
    first, second, third = (frames.encode(0x20, n, bytes(range(20))) for n in range(3))
    for at in range(len(second)):
        for replacement in (b"", bytes([second[at] ^ 0x04])):
            damaged = second[:at] + replacement + second[at + 1 :]
            found = frames.Decoder().feed(first + damaged + third + bytes(frames.MAX_PAYLOAD))
            assert [frame.counter for frame in found] == [0, 2]


def test_samples_and_stream_descriptions_come_back():
    counts = np.array([[2**31 - 1, -5, 0], [1, 2, 3]], np.int32)
    stream = frames.Stream(200.0, [frames.StreamChannel(0.25, 32767, "m/s^2")] * 2)
    described, sampled = frames.Decoder().feed(
        frames.encode_stream(0, stream) + frames.encode_samples(1, 9, counts)
    )
    assert frames.decode_stream(described) == stream
    index, received = frames.decode_samples(sampled, 2)
    assert index == 9 and np.array_equal(received, counts)
    with pytest.raises(InputError, match="4 channels"):
        frames.decode_samples(sampled, 4)
