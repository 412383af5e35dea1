"""`train` and `evaluate` from end to end, on tiny corpora."""

import pytest

torch = pytest.importorskip("torch")

from typer.testing import CliRunner  # noqa: E402

from carassist.cli.app import app  # noqa: E402
from carassist.core.errors import CarAssistError  # noqa: E402
from carassist.nlu.iswitch.model import ISwitch  # noqa: E402
from carassist.training import export  # noqa: E402
from carassist.training.data import datasets  # noqa: E402
from carassist.training.evaluation.ablation import SYSTEMS  # noqa: E402
from carassist.training.evaluation.inference import predict_with_network  # noqa: E402
from carassist.training.evaluation.metrics import predict_dialogues  # noqa: E402
from carassist.training.networks.network import Network  # noqa: E402
from carassist.training.workers import map_range  # noqa: E402


@pytest.fixture(autouse=True)
def small_datasets(monkeypatch):
    for name in ("BASE_DIALOGUE_COUNT", "BASE_PHRASE_COUNT", "HELD_OUT_PHRASE_COUNT", "HELD_OUT_DIALOGUE_COUNT"):
        monkeypatch.setattr(datasets, name, 8)
    monkeypatch.setattr(datasets, "_BASE_PART_COUNT", 2)


def run_cli(*arguments):
    """Invoke the CLI in-process, because importing torch takes seconds."""
    return CliRunner().invoke(app, [*map(str, arguments), "--threads", "1"], catch_exceptions=False).stdout


def parse_table(table):
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()]
    return {row[0]: dict(zip(cells[0], row, strict=True)) for row in cells[2:]}


def test_exported_model_matches_trained_network(corpora, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_LABEL_NGRAM_WEIGHT", 0.0)  # the checkpoint has no n-gram classifier
    output_path, checkpoint = tmp_path / "new" / "mine.onnx", tmp_path / "mine.pt"
    run_cli("train", "--corpora", corpora, "--turns", 100, "--out", output_path, "--checkpoint", checkpoint)
    assert list(output_path.parent.iterdir()) == [output_path]
    dialogues = datasets.build_held_out_sets(corpora, "validation")["Simulated dialogues"]
    exported, trained = (
        predict_dialogues(ISwitch.load(output_path), dialogues),
        predict_with_network(Network.load(checkpoint), dialogues),
    )
    for exported_turns, trained_turns in zip(exported, trained, strict=True):
        for (_, quantized), (_, exact) in zip(exported_turns, trained_turns, strict=True):
            assert quantized.modes == pytest.approx(exact.modes, abs=0.1)
            assert quantized.operations == pytest.approx(exact.operations, abs=0.1)
            assert quantized.complete == pytest.approx(exact.complete, abs=0.05)
            assert quantized.state.hidden == pytest.approx(exact.state.hidden, abs=0.2)


def test_paper_network_learns_and_resumes_from_checkpoint(corpora, tmp_path):
    first, second = tmp_path / "first.pt", tmp_path / "second.pt"
    run_cli("train", "--corpora", corpora, "--encoder", "paper", "--turns", 3000, "--checkpoint", first)
    run_cli("train", "--corpora", corpora, "--from", first, "--turns", 100, "--checkpoint", second)
    metrics = parse_table(run_cli("evaluate", "--corpora", corpora, "--checkpoint", second))["Requests in scope"]
    assert float(metrics["Accuracy"]) > 80


def test_training_stream_includes_user_phrases(corpora, tmp_path):
    (tmp_path / "mine.txt").write_text("== weather.query\n9* is it {weather.condition dreich}\n")
    stream = datasets.build_training_data(corpora, 3000, 0, [tmp_path / "mine.txt"]).stream
    matches = [turn for dialogue in stream for turn in dialogue.turns if "dreich" in turn.text and turn.complete]
    assert any(turn.intents == {"weather.query"} for turn in matches)


def test_training_stream_depends_on_seed_but_not_on_worker_count(corpora, monkeypatch):
    monkeypatch.setattr(datasets, "_SHARD_TURN_COUNT", 100)

    def sample_shards(seed, worker_count):
        stream = datasets.build_training_data(corpora, 300, seed, worker_count=worker_count).stream
        return list(map_range(stream.sample_shard, stream.shard_count, worker_count))

    serial = sample_shards(1, 1)
    assert serial[0] != serial[1]
    assert serial == sample_shards(1, 2) != sample_shards(2, 1)


def test_train_rejects_cuda_for_paper_encoder(corpora):
    with pytest.raises(CarAssistError, match="--device cuda needs"):
        run_cli("train", "--corpora", corpora, "--encoder", "paper", "--device", "cuda")


def test_ablation_table_lists_all_systems_and_bundled_model(corpora):
    table = parse_table(run_cli("evaluate", "--corpora", corpora, "--paper-table", "--turns", 100))
    assert list(table) == [*SYSTEMS, "The shipped model"]
    assert float(table["The shipped model"]["Accuracy"]) > float(table["ISwitch (R)"]["Accuracy"])


@pytest.mark.parametrize(
    ("option", "message"), [("--from", "not a checkpoint"), ("--phrases", "line 1"), ("--corpora", "Cannot read")]
)
def test_train_rejects_invalid_file(corpora, tmp_path, option, message):
    (tmp_path / "junk").write_text("junk")
    with pytest.raises(CarAssistError, match=message):
        run_cli("train", "--corpora", corpora, option, tmp_path / "junk")
