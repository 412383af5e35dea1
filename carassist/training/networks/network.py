"""The network: a shared encoder, word and utterance heads, and the tracker. Submodule names are checkpoint keys."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

import torch
from torch import Tensor, nn

from carassist.core.errors import CarAssistError
from carassist.domain.ontology import INTENTS
from carassist.domain.semantics import Role
from carassist.nlu.iswitch.decoding import LABEL_COLUMN_COUNT
from carassist.nlu.iswitch.model import FORMAT_VERSION, ONTOLOGY
from carassist.nlu.iswitch.tagger import TAGS
from carassist.training.networks.crf import CRF
from carassist.training.networks.encoder import Encoder, Encoding
from carassist.training.networks.minilm import LAYER_COUNT, MiniLM
from carassist.training.networks.paper import PaperEncoder
from carassist.training.networks.tracker import Tracker, TrackerOptions

EncoderName = Literal["minilm", "paper"]
_LABEL_HIDDEN_SIZE = 192


@dataclass(frozen=True)
class NetworkConfig:
    encoder: EncoderName
    vocabulary: str  # MiniLM's tokenizer, or the paper encoder's words
    tracker: TrackerOptions = field(default_factory=TrackerOptions)
    layer_count: int = LAYER_COUNT  # of MiniLM


class TaggerOutput(NamedTuple):
    scores: Tensor  # turns, words, TAGS
    tags: Tensor  # probabilities; with a CRF, the one-hot Viterbi path
    roles: Tensor  # turns, words, Role; logits
    begins: Tensor  # turns, words; logits, like the next two
    breaks: Tensor
    complete: Tensor  # turns
    slots: Tensor  # S: turns, SLOTS


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder: Encoder = (
            MiniLM(config.vocabulary, config.layer_count)
            if config.encoder == "minilm"
            else PaperEncoder(config.vocabulary)
        )
        self.word_head = nn.Linear(self.encoder.width, len(TAGS) + len(Role) + 2)
        self.crf = CRF(len(TAGS)) if config.encoder == "paper" else None
        self.completeness = nn.Linear(2 * self.encoder.width, 1)
        self.tracker = Tracker(self.encoder.width, config.tracker)
        self.label_head = nn.Linear(self.encoder.width, LABEL_COLUMN_COUNT)
        self.label_context = nn.Sequential(
            nn.Linear(2 * self.encoder.width + len(INTENTS), _LABEL_HIDDEN_SIZE),
            nn.ReLU(),
            nn.Linear(_LABEL_HIDDEN_SIZE, LABEL_COLUMN_COUNT),
        )

    def tag_words(self, encoding: Encoding, word_mask: Tensor) -> TaggerOutput:
        """Run the tagging heads. `word_mask` has shape (turns, words) and is False for padding."""
        scores, roles, begins, breaks = self.word_head(encoding.words).split([len(TAGS), len(Role), 1, 1], -1)
        if self.crf is None:
            tags = scores.detach().softmax(-1)
        else:
            with torch.no_grad():
                tags = nn.functional.one_hot(self.crf.decode(scores, word_mask), len(TAGS)).float()
        weights = word_mask.float()[:, :, None]
        is_last = weights * (weights.cumsum(1) == weights.sum(1, keepdim=True))
        complete = self.completeness(torch.cat([encoding.query, (encoding.words * is_last).sum(1)], -1))
        return TaggerOutput(
            scores, tags, roles, begins[..., 0], breaks[..., 0], complete[:, 0], (tags * weights).amax(1)[:, 1:]
        )

    def classify_utterance(self, encoding: Encoding, previous: Tensor) -> Tensor:
        """Return the operation and attribute logits. A correction depends on R and on I_prev (`previous`)."""
        context = torch.cat([encoding.query, encoding.reply, previous], -1)
        return self.label_head(encoding.query) + self.label_context(context)

    def save(self, path: Path) -> None:
        metadata = {"format": FORMAT_VERSION, "ontology": json.dumps(ONTOLOGY), "design": asdict(self.config)}
        torch.save({**metadata, "weights": self.state_dict()}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            checkpoint = torch.load(path)
            version, config = (checkpoint["format"], checkpoint["ontology"]), checkpoint["design"]
        except Exception as error:  # unpickling another kind of file fails in many ways
            raise CarAssistError(f"{path} is missing, or is not a checkpoint from `carassist train`.") from error
        if version != (FORMAT_VERSION, json.dumps(ONTOLOGY)):
            raise CarAssistError(
                f"{path} has another format, or other intents, slots or labels; train a new checkpoint without --from."
            )
        network = cls(NetworkConfig(**config | {"tracker": TrackerOptions(**config["tracker"])}))
        network.load_state_dict(checkpoint["weights"])
        return network
