from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from edgeshm.common.errors import InputError

START = datetime(2024, 3, 15, 23, 59, 59, tzinfo=UTC)


def table(stamps, heading="time"):
    values = np.random.default_rng(0).normal(size=len(stamps))
    rows = "".join(f"{stamp},{value:.4f}\n" for stamp, value in zip(stamps, values, strict=True))
    return f"{heading},acc\n{rows}" if heading else rows


@pytest.mark.parametrize(
    ("heading", "form", "scale", "rate"),
    [
        ("time", "{:.6f}", 1, 25600),
        ("t", "{:.3f}", 1, 256),
        ("Time (ms)", "{:.0f}", 1e3, 200),
        ("time_us", "{:.0f}", 1e6, 1024),
        ("", "{:.6f}", 1, 1000 / 3),
    ],
)
def test_a_rounded_time_column_gives_the_true_rate(load, save, heading, form, scale, rate):
    (record,) = load(save(table([form.format(n / rate * scale) for n in range(3000)], heading)))
    assert record.layout.rate == pytest.approx(rate, rel=1e-12)
    assert record.values.shape == (1, 3000)


@pytest.mark.parametrize(
    ("heading", "write"),
    [
        ("timestamp", lambda t: t.isoformat()),
        ("timestamp", lambda t: f"{t:%d.%m.%Y %H:%M:%S.%f}"),
        ("timestamp", lambda t: f"{t:%m/%d/%Y %H:%M:%S.%f}"),
        ("date,time", lambda t: f"{t:%Y-%m-%d,%H:%M:%S.%f}"),
        ("timestamp", lambda t: f"{t.timestamp():.3f}"),
        ("timestamp", lambda t: f"{t.timestamp() * 1e3:.0f}"),
        ("logged at", lambda t: t.isoformat()),
    ],
)
def test_stamps_give_the_rate_and_each_piece_its_time(load, save, heading, write):
    stamps = [write(START + timedelta(milliseconds=5 * n)) for n in range(400)]
    records = load(save(table(stamps, heading)), record_length=200)
    assert [(r.layout.rate, r.tags.time - START.timestamp()) for r in records] == [(200, 0), (200, 1)]


def test_clock_times_run_through_midnight(load, save):
    stamps = [f"{START + timedelta(milliseconds=5 * n):%H:%M:%S.%f}" for n in range(400)]
    assert load(save(table(stamps)))[0].layout.rate == 200


@pytest.mark.parametrize("heading", ["time", "", "index"])
@pytest.mark.parametrize("at", [3, 500, 5000])
@pytest.mark.parametrize("shift", [1, 400, -1])
def test_a_gap_or_a_repeat_is_refused_with_its_line(load, save, small_blocks, heading, at, shift):
    counts = np.arange(6000) + shift * (np.arange(6000) >= at)
    with pytest.raises(InputError, match=f"line {at + 1 + bool(heading)}: .*gap"):
        load(save(table(counts if heading == "index" else counts / 200, heading)), rate=200)


def test_a_rate_that_changes_is_refused(load, save):
    with pytest.raises(InputError, match="uneven"):
        load(save(table(np.cumsum([0.005] * 200 + [0.0055] * 200))))


def test_jitter_is_accepted_and_said(load, save, caplog):
    stamps = np.arange(2000) / 200 + np.random.default_rng(0).uniform(0, 0.001, 2000)
    assert load(save(table(stamps)))[0].layout.rate == 200
    assert "jitter" in caplog.text


def test_a_rate_that_contradicts_the_time_column(load, save):
    file = save(table(np.arange(50) / 200))
    with pytest.raises(InputError, match="200 S/s, but --rate says 250"):
        load(file, rate=250)
    assert load(file, rate=250, ignore=["time"])[0].layout.rate == 250


def test_whole_numbers_without_a_unit_are_not_taken_for_seconds(load, save):
    file = save(table(np.arange(50) * 5))
    with pytest.raises(InputError, match="has no unit"):
        load(file)
    assert load(file, rate=200)[0].layout.names == ["acc"]


def test_a_channel_is_not_lost_to_its_name(load, save):
    rows = "".join(f"{n / 200},{n % 3},{n % 5}\n" for n in range(20))
    assert load(save("t,N,s\n" + rows))[0].layout.names == ["N", "s"]
    with pytest.raises(InputError, match="columns 1 and 3 both hold the time"):
        load(save("time,a,time\n" + rows))


def test_a_rising_channel_is_not_a_clock(load, save):
    (record,) = load(save(table(np.sin(np.arange(20) / 20), "strain")), rate=1000)
    assert record.layout.names == ["strain", "acc"]
