import json
import re
from pathlib import Path

import pytest

from carassist.cli.app import COMMANDS
from carassist.cli.options import format_default, normalize_boolean_flags
from carassist.config.settings import Settings, format_flag
from tests.support.cli import run_cli

DOCS_DIRECTORY = Path(__file__).resolve().parents[2] / "docs"
MANUAL = (DOCS_DIRECTORY / "commands.md").read_text("utf-8")


def get_imported_packages(*arguments, stdin=""):
    result = run_cli(*arguments, stdin=stdin, python_flags=["-X", "importtime"])
    assert result.returncode == 0, result.stderr
    return set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))


def test_help_and_manual_list_every_command_and_setting():
    help_text = run_cli("--help").stdout
    for name in COMMANDS:
        assert re.search(rf"^  {name} +[A-Z].*[^.]\.$", help_text, re.MULTILINE), (
            f"{name} needs a summary that fits a line"
        )
        assert f"`carassist {name}" in MANUAL
    for name in Settings.model_fields:
        assert format_flag(name) in help_text
        assert f"| `{name}` |" in MANUAL
        if name != "home" and (default := format_default(name)) not in ("", "from the system"):
            assert f"| `{name}` | `{default}` |" in MANUAL


def test_command_help_omits_settings():
    help_text = run_cli("replay", "-h").stdout
    assert "--require-wake" in help_text
    assert "--timezone" not in help_text


def test_version_prints_semantic_version():
    assert re.fullmatch(r"carassist \d+\.\d+\.\d+\n", run_cli("--version").stdout)


@pytest.mark.parametrize("arguments", [["--help"], ["agenda", "--demo"]])
def test_help_and_agenda_import_no_model_libraries(arguments):
    packages = get_imported_packages(*arguments)
    assert "typer" in packages
    assert not packages & {"onnxruntime", "tokenizers", "numpy", "torch", "textual", "httpx"}


def test_chat_imports_no_audio_training_or_network_libraries():
    packages = get_imported_packages("chat", "--demo", stdin="will it rain tomorrow")
    assert "onnxruntime" in packages
    assert not packages & {"torch", "nltk", "textual", "sounddevice", "soundfile", "vosk", "piper", "httpx", "caldav"}


def test_setting_after_command_overrides_setting_before_it():
    global_flags = ["--demo", "--timezone", "Asia/Tokyo", "--now", "2027-06-07T08:00"]
    result = run_cli(*global_flags, "agenda", "--json", "--timezone=america/chicago")
    assert json.loads(result.stdout.splitlines()[0])["start"] == "2027-06-07T09:00:00-05:00"


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("--online false chat", "--no-online chat"),
        ("--proactive=Off --demo YES", "--no-proactive --demo"),
        ("--demo chat --wake off", "--demo chat --wake off"),
    ],
)
def test_boolean_flag_accepts_explicit_value(command_line, expected):
    assert list(normalize_boolean_flags(command_line.split())) == expected.split()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["agneda"], "Did you mean 'agenda'"),
        (["chat", "--unit", "metric"], "--units"),
        (["chat", "--units", "furlongs"], "Bad value 'furlongs' for --units"),
        (["--demo"], "needs a terminal"),
        ([], "needs a terminal"),
    ],
)
def test_usage_error_prints_one_line_and_creates_no_files(tmp_path, arguments, message):
    result = run_cli(*arguments)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert re.fullmatch(f"carassist: .*{message}.*\n", result.stderr)
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("line", "expected"), [("ag", ["agenda"]), ("chat --uni", ["--units"]), ("chat --units i", ["imperial"])]
)
def test_shell_completion_offers_commands_flags_and_choices(monkeypatch, line, expected):
    monkeypatch.setenv("_CARASSIST_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"carassist {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert run_cli().stdout.split() == expected


def test_manual_python_example_runs(capsys):
    example = re.search(
        r"From Python\s+```python\n(.*?)```", (DOCS_DIRECTORY / "how-it-works.md").read_text("utf-8"), re.DOTALL
    )[1]
    exec(example, {})
    assert capsys.readouterr().out.startswith("weather.query ")
