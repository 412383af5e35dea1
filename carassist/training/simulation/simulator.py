"""Generate training dialogues between a simulated driver and the real engine, so that they contain its replies."""

import csv
import logging
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

from carassist.config.settings import Settings
from carassist.core.resources import KB_DIRECTORY
from carassist.dialogue.engine import Engine
from carassist.dialogue.state import DialogueState
from carassist.domain.records import Place
from carassist.storage.factory import DEMO_POSITION, open_store
from carassist.storage.store import Store
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.phrases import TASK_INTENTS, ListOverrides, PhraseGenerator, Sentence
from carassist.training.simulation.driver import Driver, DriverContext, RequestSampler
from carassist.training.simulation.oracle import OracleCall, OracleModel

# An engine turn costs far more than sampling a sentence, so each dialogue is resampled around the same replies.
VARIANTS_PER_DIALOGUE = 4
DIALOGUES_PER_STORE = 60  # they share a calendar, which accumulates conflicts and duplicate titles
NATURAL_ORDER_RATE = 0.35  # the rest switch intent at random, so the tracker cannot rely on the order
PROACTIVE_RATE = 0.7
KNOWN_NAMES_RATE = 0.6  # otherwise the driver uses names that are not in the store
DIALOGUE_LENGTHS = (2, 3, 3, 4, 4, 5, 5, 6, 8)
MAX_TURNS = 12

_logger = logging.getLogger(__name__)


def simulate_dialogues(
    phrases: PhraseGenerator, count: int, seed: int, variant_count: int = VARIANTS_PER_DIALOGUE
) -> list[Dialogue]:
    return list(islice(_iter_dialogues(phrases, Random(seed), variant_count), count))


def _iter_dialogues(phrases: PhraseGenerator, rng: Random, variant_count: int) -> Iterator[Dialogue]:
    while True:
        settings = _sample_settings(rng)
        with open_store(settings) as store:
            for _ in range(DIALOGUES_PER_STORE):
                dialogue_settings = settings.model_copy(update={"proactive": rng.random() < PROACTIVE_RATE})
                yield from _Conversation(phrases, dialogue_settings, store, rng).generate_variants(variant_count)


def _sample_settings(rng: Random) -> Settings:
    return Settings(
        demo=True,
        online=False,
        now=datetime(2027, 1, 1, rng.randint(7, 19), rng.randrange(0, 60, 5)) + timedelta(rng.randrange(365)),
        timezone=ZoneInfo("America/Chicago"),
        units=rng.choice(("metric", "imperial")),
        position=DEMO_POSITION,
        gpsd=None,
        nmea=None,
    )


@dataclass(frozen=True)
class _Exchange:
    call: OracleCall
    reply: str
    resample: RequestSampler | None


class _Conversation:
    def __init__(self, phrases: PhraseGenerator, settings: Settings, store: Store, rng: Random) -> None:
        self._phrases, self._rng = phrases, rng
        self._natural = rng.random() < NATURAL_ORDER_RATE
        self._oracle = OracleModel()
        self._engine = Engine(settings, store, self._oracle)
        self._driver = Driver(phrases, rng, self._natural)
        self._names = {**_load_demo_names(), "event": _list_upcoming_titles(store, settings.get_current_time())}
        self._state = DialogueState(self._oracle.create_initial_state())
        self._last_task: str | None = None

    def generate_variants(self, variant_count: int) -> Iterator[Dialogue]:
        exchanges = list(islice(self._iter_exchanges(self._rng.choice(DIALOGUE_LENGTHS)), MAX_TURNS))
        for variant_index in range(variant_count if exchanges else 0):
            turns: list[LabelledTurn] = []
            for exchange in exchanges:
                sentence = exchange.resample() if variant_index and exchange.resample else exchange.call.sentence
                previous = exchange.call.previous
                turn = sentence.to_turn()
                restored_intent = previous if turns and previous not in turns[-1].intents else None
                turns.append(
                    replace(turn, mode=exchange.call.mode, reply=exchange.reply, restored_intent=restored_intent)
                )
            yield Dialogue("simulator", tuple(turns), self._natural)

    def _iter_exchanges(self, length: int) -> Iterator[_Exchange]:
        while length > 0 or (self._engine.awaiting and self._rng.random() < 0.7):
            length -= 1
            overrides = self._sample_overrides()
            has_more = " more" in self._state.memory.last_reply
            context = DriverContext(self._state.intent, self._last_task, self._engine.awaiting, overrides, has_more)
            requests = self._driver.sample_requests(context)
            sentences = [request() for request in requests]
            utterance = self._join_sentences(sentences)
            self._oracle.expect([utterance, *sentences], bool(self._engine.awaiting))
            try:
                plan = self._engine.plan(utterance.text)
                reply, self._state = self._engine.commit(plan).reply, plan.state
            except Exception:  # a rare engine failure must not abort a training run
                _logger.exception("The engine failed on %r", utterance.text)
                yield from (
                    _Exchange(call, "", partial(self._resample_requests, requests)) for call in self._oracle.calls[:1]
                )
                return
            self._last_task = next(
                (item.intent for item in reversed(sentences) if item.intent in TASK_INTENTS), self._last_task
            )
            overrides.clear()  # later variants use other names
            first_call, *parts = self._oracle.calls
            if parts and self._rng.random() < 0.5:
                replies = [*(part.last_reply for part in parts[1:]), reply]
                yield from (_Exchange(part, part_reply, None) for part, part_reply in zip(parts, replies, strict=True))
            else:
                yield _Exchange(first_call, reply, partial(self._resample_requests, requests))

    def _resample_requests(self, requests: list[RequestSampler]) -> Sentence:
        return self._join_sentences([request() for request in requests])

    def _join_sentences(self, sentences: list[Sentence]) -> Sentence:
        return self._phrases.join_requests(sentences[0], sentences[1], self._rng) if sentences[1:] else sentences[0]

    def _sample_overrides(self) -> dict[str, Sequence[str]]:
        options = self._state.tasks[-1].question.options if self._state.tasks else ()
        places = [option.value for option in options[:3] if isinstance(option.value, Place)]
        return {
            **(self._names if self._rng.random() < KNOWN_NAMES_RATE else {}),
            "offered_place": [place.name for place in places if place.name],
            "offered_street": [place.address.lstrip("0123456789 ") for place in places if place.address],
        }


def _list_upcoming_titles(store: Store, now: datetime) -> list[str]:
    entries = [occurrence.entry for occurrence in store.calendar.find_between(now, now + timedelta(days=10))]
    return [entry.title.partition(" with ")[0].lower() for entry in entries if not entry.reminder]


@cache
def _load_demo_names() -> ListOverrides:
    """Return list overrides with names that exist in the demo data."""
    demo_data = tomllib.loads((KB_DIRECTORY / "demo" / "world.toml").read_text("utf-8"))
    places = csv.DictReader((KB_DIRECTORY / "demo" / "places.csv").read_text("utf-8").splitlines())
    return {
        "business": [place["name"] for place in places if place["category"] not in ("home", "work")],
        "where.city": list(demo_data["weather"]),
        "kind_words": ["gas station", "restaurant", "coffee shop", "pharmacy", "charger", "car park", "supermarket"],
    }
