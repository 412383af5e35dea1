import numpy as np
import pytest
from onnxruntime import InferenceSession

from benchmarks.synthetic_audio import build_timeline, mix_with_noise
from carassist.audio.samples import SAMPLE_RATE, create_silence
from carassist.core.text import normalize_text
from carassist.speech.asr.language_model import START_TOKEN
from carassist.speech.asr.moonshine import MODEL_FILES, REPOSITORY, preprocess_audio
from carassist.speech.asr.recognizer import RecognitionHints
from carassist.speech.asr.token_tree import TokenTree
from tests.support.audio import generate_tone, load_moonshine, transcribe_samples


def synthesize_utterance(text, voice="rms"):
    return build_timeline(0.4, text, 0.1, voice=voice)


def test_converted_graphs_match_published_graphs():
    model, speech = load_moonshine(), synthesize_utterance("Is it going to rain")
    tokens = (START_TOKEN, *model.tokenizer.encode("Is it going to rain", add_special_tokens=False).ids)
    encoder, decoder = (InferenceSession(REPOSITORY.find_cached_file(name)) for name in MODEL_FILES[:2])
    [encoder_output] = encoder.run(None, {"input_values": preprocess_audio(speech)[None]})
    inputs = {node.name: np.zeros((1, 8, 0, 52), np.float32) for node in decoder.get_inputs()}
    inputs |= {"input_ids": [tokens], "encoder_hidden_states": encoder_output, "use_cache_branch": [False]}
    [[logits]] = decoder.run(["logits"], inputs)
    expected = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
    tree = TokenTree(model.decoder, model.encode(speech))
    tree.decode_prefixes(
        [(START_TOKEN, 500, 600), tokens[:3]]
    )  # neither a sibling branch nor its pruning may affect scores
    tree.prune([tokens[:3]])
    actual = np.exp(tree.get_next_token_scores([tokens[:size] for size in range(1, len(tokens) + 1)]))
    assert np.abs(actual - expected).max() < 0.15


def test_final_transcript_is_unchanged_by_partial_decoding():
    speech, transcription = (
        synthesize_utterance("remind me to call the garage tomorrow"),
        load_moonshine().start_transcription(RecognitionHints()),
    )
    assert normalize_text(transcription.decode_partial(speech[: 3 * SAMPLE_RATE // 2])).startswith("remind me")
    assert (
        normalize_text(transcription.decode_final(speech)[0].text)
        == transcribe_samples(speech)
        == "remind me to call the garage tomorrow"
    )


@pytest.mark.parametrize("text", ["yes", "no", "take me to the", "what is the weather in"])
def test_decoder_inserts_no_words_in_short_or_incomplete_speech(text):
    assert transcribe_samples(synthesize_utterance(text)) == text


def test_decoder_transcribes_out_of_domain_speech_exactly():
    text = "the tomatoes want plenty of compost and a little bit of shade"
    assert transcribe_samples(synthesize_utterance(text, "slt")) == text


def test_decoder_ignores_rumble_and_low_gain():
    speech = mix_with_noise(synthesize_utterance("find a gas station"), "road", 20, np.random.default_rng(0))
    assert (
        transcribe_samples(0.002 * (speech + 20 * generate_tone(25, len(speech) / SAMPLE_RATE))) == "find a gas station"
    )


def test_decoder_returns_empty_transcript_for_silence():
    assert transcribe_samples(create_silence(1)) == ""
