"""Install carassist in a new virtual environment outside the checkout, and smoke-test its commands.

python scripts/check_install.py dist/carassist-0.1.0-py3-none-any.whl
python scripts/check_install.py git+file://$PWD

The UV environment variable names the uv executable; the default is the uv on PATH.
"""

import fcntl
import json
import os
import pty
import re
import select
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

TIMEOUT_SECONDS = 300
REQUEST = "what is the weather tomorrow"
TOUR_PATH = "assets/recordings/tour.ogg"  # as in the manual; it does not exist in the working directory


def check_condition(condition: object, description: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {description}")
    print(f"ok: {description}", flush=True)


def get_output(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True, timeout=900).stdout


def check_dashboard(carassist: Path) -> None:
    controller_fd, terminal_fd = pty.openpty()
    fcntl.ioctl(terminal_fd, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    process = subprocess.Popen([carassist, "--demo"], stdin=terminal_fd, stdout=terminal_fd, stderr=terminal_fd)

    def wait_for_output(pattern: str) -> bool:
        output, deadline = b"", time.monotonic() + TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if select.select([controller_fd], [], [], 0.2)[0]:
                output += os.read(controller_fd, 65536)
            if re.search(pattern.encode(), output):
                return True
        return False

    try:
        check_condition(wait_for_output("DEMO DATA"), "the dashboard opens on the demo world")
        os.write(controller_fd, f"{REQUEST}\r".encode())
        check_condition(wait_for_output(r"\d ms"), "the dashboard answers a typed request, and shows its time by stage")
        os.write(controller_fd, b"\x11")  # Ctrl-Q
        wait_for_output("(?!)")  # never matches: drain the output until the process exits
        check_condition(process.poll() == 0, "the dashboard quits")
    finally:
        process.kill()


def check_commands(venv_directory: Path) -> None:
    carassist, python = venv_directory / "bin" / "carassist", venv_directory / "bin" / "python"
    check_condition(get_output(carassist, "--version").startswith("carassist "), "--version")
    check_condition("replay" in get_output(carassist, "--help"), "--help")
    turn = json.loads(get_output(carassist, "chat", "--demo", "--json", stdin=REQUEST))
    check_condition(turn["intent"] == "weather.query" and turn["pattern"] == 1, f"chat answers: {turn['reply']}")
    assets = Path(
        get_output(python, "-c", "from carassist.core.resources import ASSETS_DIRECTORY as path; print(path)").strip()
    )
    check_condition(assets.is_relative_to(venv_directory), "the assets come from the installed package")
    recording = assets / "recordings" / "weather.ogg"
    turn = json.loads(get_output(carassist, "replay", "--demo", "--json", recording).splitlines()[0])
    check_condition(turn["intent"] == "weather.query", f"replay hears: {turn['heard']}")
    tour = get_output(carassist, "replay", "--demo", "--json", TOUR_PATH)
    intents = {json.loads(line)["intent"] for line in tour.splitlines()}
    check_condition(intents >= {"calendar.add", "weather.query"}, f"replay finds and answers the bundled {TOUR_PATH}")
    check_dashboard(carassist)


def main(source: str) -> None:
    source = str(Path(source).resolve()) if Path(source).exists() else source
    uv_name = os.environ.get("UV") or "uv"
    if not (uv_path := shutil.which(uv_name)):
        sys.exit(f"Cannot find the executable {uv_name!r}. Set UV to the path of uv, or run `make check-wheel`.")
    uv = Path(uv_path).absolute()  # the working directory changes below
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.chdir(temporary_directory)
        os.environ.pop("PYTHONPATH", None)
        os.environ |= {"CARASSIST_HOME": f"{temporary_directory}/home", "TERM": "xterm-256color"}
        venv_directory = Path(temporary_directory, "environment").resolve()
        get_output(uv, "venv", "--quiet", "--python", sys.executable, venv_directory)
        get_output(uv, "pip", "install", "--quiet", "--python", venv_directory / "bin" / "python", source)
        check_condition(not list(venv_directory.glob("lib/*/site-packages/torch")), "it installs without torch")
        check_commands(venv_directory)

        print("Again, now that the speech model is cached, with every request sent to a proxy that never answers:")
        with socket.create_server(("127.0.0.1", 0)) as proxy:
            proxy_url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
            for name, value in {"http_proxy": proxy_url, "https_proxy": proxy_url, "no_proxy": ""}.items():
                os.environ |= {name: value, name.upper(): value}
            check_commands(venv_directory)
            check_condition(not select.select([proxy], [], [], 0)[0], "nothing tried the network")


if __name__ == "__main__":
    main(*sys.argv[1:])
