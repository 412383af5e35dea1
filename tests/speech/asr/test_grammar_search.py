import math

import numpy as np
import pytest

from benchmarks.synthetic_audio import build_timeline, limit_to_telephone_band, mix_with_noise
from carassist.domain.expectation import AnswerType, Expectation
from carassist.speech.asr.answer_grammar import Phrase
from carassist.speech.asr.grammar_search import GrammarSearch, TokenIndex
from carassist.speech.asr.recognizer import RecognitionHints
from tests.support.audio import load_moonshine

VOCABULARY = {"<unk>": 0, "<s>": 1, "</s>": 2, "▁Sun": 3, "▁sun": 4, "day": 5, "▁Sunday": 6, ".": 7, "s": 8, "▁One": 9}
CHOICES = ("Saffron Table", "Trattoria Rosa")


def rank_hypotheses(text, answer_type, choices=(), snr_db=12, names=()):
    speech = build_timeline(0.25, limit_to_telephone_band(build_timeline(text)), 0.2)
    transcription = load_moonshine().start_transcription(RecognitionHints(names))
    transcription.decode_final(mix_with_noise(speech, "motorway", snr_db, np.random.default_rng(0)))
    return transcription.rank_expected(Expectation(answer_type, choices))


def test_search_sums_all_spellings_and_excludes_other_sentences():
    next_tokens = {1: {3: 0.2, 4: 0.1, 6: 0.3, 9: 0.4}, 3: {5: 1}, 4: {5: 1}, 9: {5: 1}, 7: {2: 1}, 8: {2: 1}}
    next_tokens[5] = next_tokens[6] = {2: 0.25, 7: 0.25, 8: 0.5}

    def score_prefixes(prefixes):
        return [np.log([next_tokens[prefix[-1]].get(token, 1e-30) for token in range(10)]) for prefix in prefixes]

    search = GrammarSearch([((Phrase("Sunday", ("sunday",)),),)], TokenIndex(VOCABULARY))
    assert search.run(score_prefixes, -20) == {"Sunday": pytest.approx(math.log(0.6 * 0.5))}
    assert search.run(score_prefixes, -0.5) == {}


@pytest.mark.parametrize(
    ("text", "answer_type", "expected"),
    [
        ("Sunday", AnswerType.DAY, "Sunday"),
        ("um, next Thursday", AnswerType.DAY, "next Thursday"),
        ("Friday at noon", AnswerType.DAY, "Friday at noon"),
        ("eight forty five in the morning", AnswerType.TIME, "at 8:45 am"),
        ("six twenty seven p m", AnswerType.TIME, "at 6:27 pm"),
        ("twenty minutes", AnswerType.DURATION, "20 minutes"),
        ("nope", AnswerType.YES_NO, "no"),
        ("number two", AnswerType.CHOICE, "the second one"),
        ("Trattoria Rosa", AnswerType.CHOICE, "Trattoria Rosa"),
        ("I need to book an appointment", AnswerType.REQUEST, "schedule an appointment"),
    ],
)
def test_best_expected_hypothesis_is_spoken_value_on_narrow_band_speech(text, answer_type, expected):
    names = CHOICES if answer_type is AnswerType.CHOICE else ()  # the pipeline passes listed options as hints
    hypotheses = rank_hypotheses(text, answer_type, CHOICES, names=names)
    answer = next(hypothesis for hypothesis in hypotheses if hypothesis.is_expected)
    assert answer.text == expected
    assert answer.score > hypotheses[0].score - 3


@pytest.mark.parametrize("names", [(), CHOICES], ids=["without hints", "with hints"])
def test_rare_listed_name_is_only_expected_hypothesis_in_noise(names):
    hypotheses = rank_hypotheses("Trattoria Rosa", AnswerType.CHOICE, CHOICES, names=names)
    assert [hypothesis.text for hypothesis in hypotheses if hypothesis.is_expected] == ["Trattoria Rosa"]


@pytest.mark.parametrize(
    ("text", "answer_type", "keyword"),
    [
        ("is it sunny", AnswerType.DAY, "sunny"),
        ("am I free on Monday", AnswerType.DAY, "free"),
        ("what time is it", AnswerType.TIME, "time"),
        ("yes but make it Friday", AnswerType.YES_NO, "Friday"),
        ("schedule a meeting with Anna", AnswerType.REQUEST, "with"),
    ],
)
def test_free_transcript_ranks_first_for_speech_outside_grammar(text, answer_type, keyword):
    best = rank_hypotheses(text, answer_type, snr_db=20)[0]
    assert (best.is_expected, keyword in best.text) == (False, True)
