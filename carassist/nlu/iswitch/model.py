"""Inference for the trained ISwitch network with ONNX Runtime."""

import json
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime

from carassist.core.errors import CarAssistError
from carassist.core.onnx import create_session
from carassist.core.resources import MODELS_DIRECTORY
from carassist.domain.ontology import INTENTS, MODES
from carassist.domain.prediction import FloatArray, Prediction, TrackerState
from carassist.domain.semantics import LABEL_TYPES, Role
from carassist.nlu.iswitch.decoding import TurnOutputs, decode_prediction
from carassist.nlu.iswitch.tagger import TAGS
from carassist.nlu.iswitch.tokenization import TurnTokenizer, split_words

BUNDLED_MODEL_PATH = MODELS_DIRECTORY / "iswitch.onnx"
FORMAT_VERSION = 2
ONTOLOGY = {
    "intents": list(INTENTS),
    "modes": list(MODES),
    "tags": list(TAGS),
    "roles": list(Role),
    **{name: list(values) for name, values in LABEL_TYPES.items()},
}
INPUT_NAMES = ("pieces", "segments", "word_starts", "previous_intents", "previous_hidden")


class ISwitch:
    """The ONNX IntentModel. One file stores the weights, tokenizer, transition matrix, ontology and format version."""

    def __init__(self, session: onnxruntime.InferenceSession, metadata: dict[str, Any], tokenizer_json: str) -> None:
        self._session = session
        self._tokenizer = TurnTokenizer(tokenizer_json)
        self._hidden_size: int = metadata["hidden_size"]
        self._temperatures: dict[str, float] = metadata["temperatures"]
        self.transitions: FloatArray = np.array(metadata["transitions"], dtype=np.float32)

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """Load `path` (default BUNDLED_MODEL_PATH). Raise CarAssistError if it is missing, corrupt or incompatible."""
        path = path or BUNDLED_MODEL_PATH
        if not path.is_file():
            raise CarAssistError(f"There is no model file at {path}.")
        try:
            session = create_session(path)
            properties = session.get_modelmeta().custom_metadata_map
            metadata = json.loads(properties["carassist"])
        except Exception as error:  # onnxruntime's errors have no narrower common base
            raise CarAssistError(f"{path} is damaged, or is not a carassist model.") from error
        if metadata["format"] != FORMAT_VERSION:
            raise CarAssistError(
                f"{path} is in model format {metadata['format']}, but this carassist reads format {FORMAT_VERSION}; "
                "rebuild it with `carassist train`."
            )
        if metadata["ontology"] != ONTOLOGY:
            raise CarAssistError(
                f"{path} was trained on other intents, slots or labels; rebuild it with `carassist train`."
            )
        return cls(session, metadata, properties["tokenizer"])

    def create_initial_state(self) -> TrackerState:
        return TrackerState(np.zeros(len(INTENTS), np.float32), np.zeros(self._hidden_size, np.float32))

    def predict(self, state: TrackerState, text: str, last_reply: str) -> Prediction:
        words = split_words(text)
        tokens = self._tokenizer.encode(words, last_reply)
        inputs = (
            np.array(tokens.ids, np.int64),
            np.array(tokens.segments, np.int64),
            np.array(tokens.word_starts or [0], np.int64),  # the graph requires one word; its outputs are discarded
            state.intents.astype(np.float32),
            state.hidden,
        )
        outputs = self._session.run(TurnOutputs._fields, dict(zip(INPUT_NAMES, inputs, strict=True)))
        return decode_prediction(text, words[: len(tokens.word_starts)], TurnOutputs(*outputs), self._temperatures)
