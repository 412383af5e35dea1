import json
import socket
import time

import pytest

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.integrations.gps import GpsReading, read_nmea
from carassist.navigation.position import Fix, PositionProvider


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def gpsd():
    """Yield a loopback server socket and a PositionProvider configured for it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        provider = PositionProvider(Settings(gpsd=f"127.0.0.1:{server.getsockname()[1]}"))
        provider.start(timeout_seconds=0)
        yield server, provider
        provider.close()


def serve_chunks(server, *chunks):
    with server.accept()[0] as client:
        assert client.recv(100) == b'?WATCH={"enable":true,"json":true}\n'
        for chunk in chunks:
            client.sendall(chunk)


def test_position_setting_never_becomes_stale():
    provider = PositionProvider(Settings(position="51.5,-3"), timer=iter(range(0, 9000, 1000)).__next__)
    provider.start()
    assert (provider.get_fix(), provider.is_signal_lost) == (Fix(Point(51.5, -3)), False)
    assert PositionProvider(Settings()).get_fix() is None


def test_signal_is_lost_and_fix_is_stale_without_readings(tmp_path):
    clock = [0.0]
    provider = PositionProvider(Settings(nmea=tmp_path, position="1,1"), timer=lambda: clock[0])
    provider.update_position(GpsReading(Point(2, 2)))
    assert not provider.is_signal_lost
    clock[0] = 90
    assert (provider.get_fix(), provider.get_fix().is_stale, provider.is_signal_lost) == (
        Fix(Point(2, 2), 90),
        True,
        True,
    )


def test_gpsd_client_handles_invalid_reports_split_lines_and_reconnection(gpsd):
    server, provider = gpsd
    invalid_reports = b'\xff\n[]\n{"class":"TPV","mode":1,"lat":9,"lon":9}\n{"class":"TPV","mode":3,"lat":99,"lon":9}\n'
    serve_chunks(
        server, b'{"class":"TPV","mode":2,"lat":50.1,', b'"lon":8.2,"track":90,"speed":12}\r\n', invalid_reports
    )
    with server.accept()[0] as client:  # a reconnection means that all data was processed
        fix = provider.get_fix()
        assert (fix.point, fix.heading, fix.speed) == (Point(50.1, 8.2), 90, 12)
        client.sendall(b'{"class":"TPV","mode":3,"lat":50.2,"lon":8.2}\n')
        wait_until(lambda: provider.get_fix().point == Point(50.2, 8.2))


def test_recorded_gpsd_reports_match_nmea_log(gpsd, shared):
    server, provider = gpsd
    reports = (shared / "gps" / "bt451-car.gpsd.jsonl").read_bytes()
    last_report = [report for report in map(json.loads, reports.splitlines()) if "speed" in report][-1]
    serve_chunks(server, reports)
    server.accept()[0].close()
    readings = [reading for _, reading in read_nmea(shared / "gps" / "bt451-car.nmea")]
    nearest_reading = min(readings, key=lambda reading: reading.point.distance_to(provider.get_fix().point))
    assert provider.get_fix().point.distance_to(nearest_reading.point) < 1
    assert nearest_reading.speed == pytest.approx(last_report["speed"], abs=0.01)


def test_nmea_reader_handles_unknown_sentences_and_midnight(shared):
    seconds = [second for second, _ in read_nmea(shared / "gps" / "nevada-drive.nmea")]
    assert len(seconds) == 450
    assert seconds[0] > seconds[-1]


def test_nmea_replay_skips_invalid_checksum(tmp_path):
    log = tmp_path / "drive.nmea"
    log.write_text(
        "$GPRMC,120000.0,A,5000.000,N,00800.000,E,10.0,45.0,070627,,\n"
        "$GPRMC,120000.1,A,5006.000,S,00800.000,W,10.0,45.0,070627,,\n"
        "$GPRMC,120000.2,A,1000.000,N,00800.000,E,10.0,45.0,070627,,*00\n"
        "$GPRMC,120000.3,V,,,,,,,070627,,\n"
    )
    assert [reading.point for _, reading in read_nmea(log)] == [Point(50, 8), Point(-50.1, -8)]
    provider = PositionProvider(Settings(nmea=log))
    provider.start()
    wait_until(lambda: provider.get_fix() and provider.get_fix().point == Point(-50.1, -8))
    assert provider.get_fix().speed == pytest.approx(5.14, abs=0.01)
    provider.close()


def test_start_raises_for_invalid_source(tmp_path):
    (tmp_path / "notes.txt").write_text("no positions here")
    for setting, message in [
        ({"nmea": tmp_path / "absent"}, "not a file"),
        ({"nmea": tmp_path / "notes.txt"}, "no position"),
        ({"gpsd": "127.0.0.1:port"}, "HOST:PORT"),
    ]:
        with pytest.raises(CarAssistError, match=message):
            PositionProvider(Settings(**setting)).start()


@pytest.mark.parametrize(("ending", "expected_count"), [("", 1), (",A,V", 1), (",D,S", 1), (",N,V", 0)])
def test_read_nmea_ignores_navigational_status(tmp_path, ending, expected_count):
    (path := tmp_path / "drive.nmea").write_text(f"$GNRMC,120000.0,A,5000.000,N,00800.000,E,1,45,070627,,{ending}\n")
    assert len(list(read_nmea(path))) == expected_count
