"""The paper's own encoder: a word BiLSTM of size 50 for the tracker, and a character CNN + BiLSTM for the tagger."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from nltk.tokenize import RegexpTokenizer
from torch import Tensor, nn

from carassist.nlu.iswitch.tokenization import MAX_REPLY_TOKENS, WORD_PATTERN
from carassist.training.data.examples import Dialogue
from carassist.training.networks.encoder import Encoder, EncoderInput, Encoding, pad_sequences
from carassist.training.networks.syntax import CHUNKS, PARTS_OF_SPEECH, compute_syntax_features

_HIDDEN_SIZE, _WORD_WIDTH, _CHARACTER_WIDTH, _FEATURE_WIDTH = 50, 64, 24, 8
_MAX_WORD_LENGTH = 12
_DROPOUT = 0.5
_TOKENIZER = RegexpTokenizer(WORD_PATTERN.pattern + r"|\?")


def build_vocabulary(dialogues: Iterable[Dialogue]) -> str:
    """Return the words that occur more than once, one per line. The others train the unknown-word embedding."""
    texts = (f"{turn.text} {turn.reply}".lower() for dialogue in dialogues for turn in dialogue.turns)
    counts = Counter(token for text in texts for token in _TOKENIZER.tokenize(text))
    return "\n".join(word for word, count in counts.most_common() if count > 1)


class BiLSTM(nn.Module):
    """BiLSTM over padded rows. On a CPU, two unidirectional LSTMs are several times faster than packed sequences."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(width, _HIDDEN_SIZE, batch_first=True)
        self.backward = nn.LSTM(width, _HIDDEN_SIZE, batch_first=True)

    def forward(self, inputs: Tensor, word_mask: Tensor) -> Tensor:
        reversed_indices = (word_mask.sum(1, keepdim=True) - 1 - torch.arange(inputs.shape[1])).clamp(min=0)[:, :, None]
        backward = self.backward(inputs.gather(1, reversed_indices.expand_as(inputs)))[0]
        return torch.cat([self.onward(inputs)[0], backward.gather(1, reversed_indices.expand_as(backward))], -1)


class TaggerEncoder(nn.Module):
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, _WORD_WIDTH)
        self.characters = nn.Embedding(128, _CHARACTER_WIDTH)
        self.spelling = nn.Conv1d(_CHARACTER_WIDTH, _CHARACTER_WIDTH, kernel_size=3, padding=1)
        self.parts_of_speech = nn.Embedding(len(PARTS_OF_SPEECH), _FEATURE_WIDTH)
        self.chunks = nn.Embedding(len(CHUNKS), _FEATURE_WIDTH)
        self.sentence = BiLSTM(_WORD_WIDTH + _CHARACTER_WIDTH + 2 * _FEATURE_WIDTH)

    def forward(self, sentences: Sequence[tuple[str, ...]], ids: Tensor) -> Tensor:
        distinct = {word: index for index, word in enumerate(sorted({""}.union(*sentences)))}
        letters = pad_sequences(
            [[ord(letter) % 128 for letter in word[:_MAX_WORD_LENGTH].ljust(_MAX_WORD_LENGTH)] for word in distinct]
        )
        spellings = self.spelling(self.characters(letters).transpose(1, 2)).amax(-1)  # distinct words, width
        parts_of_speech, chunks = zip(*map(compute_syntax_features, sentences), strict=True)
        features = [
            nn.functional.dropout(self.words(ids), _DROPOUT, self.training and self.words.weight.requires_grad),
            spellings[pad_sequences([[distinct[word] for word in sentence] for sentence in sentences])],
            self.parts_of_speech(pad_sequences(parts_of_speech)),
            self.chunks(pad_sequences(chunks)),
        ]
        return self.sentence(torch.cat(features, -1), ids > 0)


class PaperEncoder(Encoder):
    width = 2 * _HIDDEN_SIZE

    def __init__(self, vocabulary: str) -> None:
        super().__init__()
        self._ids = {word: index for index, word in enumerate(vocabulary.split("\n"), 2)}  # 0 pads, 1 is unknown
        self.tagger = TaggerEncoder(len(self._ids) + 2)
        self.words = nn.Embedding(len(self._ids) + 2, _WORD_WIDTH)
        self.dropout = nn.Dropout(_DROPOUT)
        self.sentence = BiLSTM(_WORD_WIDTH)
        for embedding in (self.words, self.tagger.words):
            nn.init.normal_(embedding.weight, std=0.3)

    def count_tokens(self, encoder_input: EncoderInput) -> int:
        return len(encoder_input[1]) + MAX_REPLY_TOKENS // 2

    def encode(self, encoder_inputs: Sequence[EncoderInput]) -> Encoding:
        queries = [tuple(word.text for word in words) for _, words in encoder_inputs]
        replies = [_TOKENIZER.tokenize(reply.lower())[-MAX_REPLY_TOKENS:] for reply, _ in encoder_inputs]
        ids = self._look_up_ids(queries)
        return Encoding(
            self.tagger(queries, ids), self._encode_sentences(ids), self._encode_sentences(self._look_up_ids(replies))
        )

    def _look_up_ids(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        return pad_sequences([[self._ids.get(word, 1) for word in sentence] for sentence in sentences])

    def _encode_sentences(self, ids: Tensor) -> Tensor:
        states = self.sentence(self.dropout(self.words(ids)), ids > 0)
        return states.masked_fill((ids == 0)[:, :, None], -1).amax(1)
