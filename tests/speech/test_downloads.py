import io
import os
import subprocess
import sys
import zipfile

import pytest

from carassist.core.errors import CarAssistError
from carassist.speech.downloads import fetch_zip_archive, ignore_progress


def build_archive():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("model/am/final.mdl", "weights" * 1000)
    return archive.getvalue()


def test_zip_archive_is_fetched_once_with_progress(http_server, tmp_path):
    http_server.response, updates = build_archive(), []
    for _ in range(2):
        model_directory = fetch_zip_archive(
            http_server.url, tmp_path / "cache" / "model", "The model", lambda *update: updates.append(update)
        )
    assert (model_directory / "am" / "final.mdl").read_text().startswith("weights")
    assert updates[-1] == ("The model", len(build_archive()), len(build_archive()))
    assert len(http_server.requests) == 1


@pytest.mark.parametrize(
    "response",
    [
        (200, build_archive()[:500], {"Content-Length": len(build_archive())}),
        (404, b""),
        b"<html>Log in to the Wi-Fi</html>",
    ],
    ids=["interrupted", "missing", "not a zip file"],
)
def test_zip_download_leaves_no_files_and_retries_after_failure(http_server, tmp_path, response):
    http_server.response, model_directory = response, tmp_path / "cache" / "model"
    with pytest.raises(CarAssistError, match=r"^The model could not be downloaded [^\n]*tries again$"):
        fetch_zip_archive(http_server.url, model_directory, "The model", ignore_progress)
    assert list(model_directory.parent.iterdir()) == []
    http_server.response = build_archive()
    assert (fetch_zip_archive(http_server.url, model_directory, "The model", ignore_progress) / "am").is_dir()


FETCH_SCRIPT = """
from carassist.core.errors import CarAssistError
from carassist.speech.downloads import HubRepository, ignore_progress
repository = HubRepository("maker/model", "0" * 40)
for _ in range(3):
    try:
        print(len(repository.fetch_file("weights.onnx", "The model", ignore_progress).read_bytes()))
    except CarAssistError as error:
        print(error)
"""


def run_fetch_script(endpoint, cache_directory):
    hub_environment = {
        "HF_ENDPOINT": endpoint,
        "HF_HUB_CACHE": str(cache_directory),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_ETAG_TIMEOUT": "10",
        "HF_HUB_DOWNLOAD_TIMEOUT": "10",
    }
    process = subprocess.run(
        [sys.executable, "-c", FETCH_SCRIPT], env=os.environ | hub_environment, capture_output=True, text=True
    )
    assert process.stderr == ""
    return process.stdout.splitlines()


def test_hub_download_makes_one_request_when_hub_is_unavailable(http_server, tmp_path):
    http_server.response = (503, b"")
    assert ["could not be downloaded" in line for line in run_fetch_script(http_server.url, tmp_path)] == [True] * 3
    assert sum("weights" in request.path for request in http_server.requests) == 3


def test_hub_download_uses_cached_main_branch_when_hub_is_unavailable(http_server, tmp_path):
    http_server.response, repository = (503, b""), tmp_path / "models--maker--model"
    for name, content in {"refs/main": "1" * 40, f"snapshots/{'1' * 40}/weights.onnx": "weights"}.items():
        (repository / name).parent.mkdir(parents=True)
        (repository / name).write_text(content)
    assert run_fetch_script(http_server.url, tmp_path) == ["7"] * 3


def test_hub_download_raises_once_and_retries_after_truncation(http_server, tmp_path):
    weights, bodies = b"w" * 5000, [b"w" * 100]
    headers = {"ETag": '"abc"', "X-Repo-Commit": "0" * 40, "Content-Length": len(weights)}

    def respond(request):
        body = b"" if request.command == "HEAD" else bodies.pop() if bodies else weights
        return 200, body, headers | ({"Content-Length": len(body)} if body else {})

    http_server.response = respond
    error_line, *sizes = run_fetch_script(http_server.url, tmp_path)
    assert error_line.startswith("The model could not be downloaded")
    assert sizes == ["5000", "5000"]
    assert all("0" * 40 in request.path for request in http_server.requests if "weights" in request.path)
    assert sum(request.command == "GET" and "weights" in request.path for request in http_server.requests) == 2
