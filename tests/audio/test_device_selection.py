"""Device selection through the real sounddevice module, over a stub of PortAudio on Windows."""

from unittest.mock import Mock

import pytest
import sounddevice

from carassist.audio.device.worker import find_device

HOST_APIS = ["MME", "Windows DirectSound", "Windows WASAPI"]
NAMES = ["Microphone (USB Audio)", "Microphone Array (Realtek High Definition Audio)"]
DEVICES = [(name if index else name[:31], index) for index in range(len(HOST_APIS)) for name in NAMES]  # MME truncates


def create_struct(name, **fields):
    struct = Mock(**fields)
    struct.name = sounddevice._ffi.new("char[]", name.encode())
    return struct


@pytest.fixture(autouse=True)
def stub_portaudio(monkeypatch):
    devices = [create_struct(name, structVersion=2, hostApi=index, maxInputChannels=1) for name, index in DEVICES]
    host_apis = [create_struct(name, structVersion=1, deviceCount=0) for name in HOST_APIS]
    library = Mock(
        Pa_GetDeviceCount=devices.__len__,
        Pa_GetDeviceInfo=devices.__getitem__,
        Pa_GetHostApiInfo=host_apis.__getitem__,
        Pa_GetDefaultHostApi=lambda: 0,
    )
    monkeypatch.setattr(sounddevice, "_lib", library)


@pytest.mark.parametrize(("name", "expected_index"), [("usb", 0), (NAMES[0], 0), (NAMES[1], 3), ("usb wasapi", 4)])
def test_find_device_selects_one_host_api_for_duplicated_device(name, expected_index):
    assert find_device(name, "input")["index"] == expected_index


def test_find_device_lists_choices_for_ambiguous_name():
    with pytest.raises(ValueError, match=r"several devices: Microphone \(USB Audio\); Microphone Array [^;]*$"):
        find_device("microphone", "input")
