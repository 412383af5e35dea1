"""Run the command line in a subprocess."""

import subprocess
import sys

CLI_COMMAND = (sys.executable, "-m", "carassist")


def run_cli(*arguments, stdin="", python_flags=()):
    """Run carassist with `arguments`. `stdin` may be bytes, to send invalid UTF-8."""
    command = [sys.executable, *python_flags, *CLI_COMMAND[1:], *map(str, arguments)]
    input_bytes = stdin if isinstance(stdin, bytes) else stdin.encode()
    result = subprocess.run(command, input=input_bytes, capture_output=True, timeout=300, check=False)
    return subprocess.CompletedProcess(command, result.returncode, result.stdout.decode(), result.stderr.decode())
