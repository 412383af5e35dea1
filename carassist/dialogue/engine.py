"""The dialogue engine. A turn is planned without side effects, then committed or discarded."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.dialogue import overview
from carassist.dialogue.announcer import Announcer
from carassist.dialogue.arrivals import ArrivalAnnouncer
from carassist.dialogue.carryover import IDLE_TIMEOUT_SECONDS, expire_memory
from carassist.dialogue.expectations import get_expectation
from carassist.dialogue.policy import TurnPlanner
from carassist.dialogue.proactivity import NextIntentPredictor
from carassist.dialogue.state import DialogueState
from carassist.domain.events import Announcement, Overview, Turn
from carassist.domain.expectation import Expectation
from carassist.domain.ontology import MAX_TEXT_LENGTH, Slot
from carassist.domain.prediction import IntentModel, Prediction
from carassist.domain.records import IntentTransition, WriteOperation
from carassist.integrations.scheduler import SyncScheduler
from carassist.integrations.weather.service import ForecastLookup, WeatherService
from carassist.navigation.position import PositionProvider
from carassist.navigation.router import Router
from carassist.nlg.formatting import format_duration
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.templates import render_message
from carassist.nlu.coverage import mask_unknown_words
from carassist.nlu.iswitch.model import ISwitch
from carassist.nlu.iswitch.transitions import TransitionModel
from carassist.nlu.resolvers.place_mentions import PlaceMentionResolver
from carassist.nlu.splitting import infer_request_breaks, split_requests
from carassist.nlu.utterance import Utterance
from carassist.skills.api.context import SkillContext
from carassist.skills.registry import get_families
from carassist.storage.factory import DEMO_POSITION, open_store
from carassist.storage.store import Store

_MISSING_SLOT_COMPLETION_FACTOR = 0.7  # a request with a missing slot is more likely to be unfinished


@dataclass(frozen=True, eq=False)
class Plan:
    """A planned turn: its reply, the next dialogue state and the writes to commit."""

    turn: Turn
    prediction: Prediction
    pre_commit_text: str  # may be spoken before the commit
    post_commit_text: str  # spoken after the commit; starts at the confirmation of a write
    completion_probability: float  # that the utterance is complete
    is_addressed: bool  # a request or an answer, not background speech
    requests_silence: bool  # the driver only asked to stop playback
    state: DialogueState
    writes: tuple[WriteOperation, ...]
    turn_index: int  # the number of turns committed before this plan
    confidence: float  # the arguments of `Engine.plan`, for replanning
    is_activated: bool
    forecast_points: tuple[Point, ...] = ()  # `commit` fetches their forecasts and replans


class Engine:
    """Plans and commits turns. Not thread-safe: use it from one thread at a time."""

    def __init__(
        self, settings: Settings, store: Store, model: IntentModel, timer: Callable[[], float] = time.monotonic
    ) -> None:
        self.settings, self.store = settings, store
        self.timer = timer
        self.locator = PositionProvider(settings, timer)
        self.weather = WeatherService(settings, store)
        self.sync_scheduler = SyncScheduler(settings, store)
        self._model, self._announcer = model, Announcer(settings.proactive)
        self._router = Router(store.home, store.roads.get_avoided_roads)
        self._arrival_announcer = ArrivalAnnouncer(settings.proactive)
        self.voice_preferences = store.voice.get_preferences()  # a copy that other threads may read
        self._state = DialogueState(model.create_initial_state())
        self._last_activity_time: tuple[float, float] | None = None
        self._turn_count = 0

    def get_position(self) -> Point | None:
        """Return the GPS position or the configured one, or None. Thread-safe."""
        fix = self.locator.get_fix()
        return fix.point if fix else None

    @property
    def awaiting(self) -> str | None:
        return _get_awaited_input(self.state)

    def say(self, text: str) -> Turn:
        """Plan and commit one turn for `text`."""
        return self.commit(self.plan(text))

    def predict_partial(self, text: str) -> Prediction:
        """Return the model's prediction for a possibly incomplete `text`, without changing the state."""
        state = self.state
        return self._model.predict(state.tracker, mask_unknown_words(text), state.memory.last_reply)

    def plan(self, text: str, *, confidence: float = 1.0, is_activated: bool = True) -> Plan:
        """Plan the turn for `text` without side effects. Raise CarAssistError if `text` is too long.

        `confidence` is the recognizer's probability that `text` is correct. `is_activated` is False for speech without
        the wake phrase, which writes unconfirmed only as an answer or a correction.
        """
        if len(text) > MAX_TEXT_LENGTH:
            raise CarAssistError(f"Input has {len(text):,} characters; the maximum is {MAX_TEXT_LENGTH:,}.")
        start_time, state = time.perf_counter(), self.state
        pending_intent = state.tasks[-1].request.intent if state.tasks else None
        full_prediction = prediction = infer_request_breaks(text, self.predict_partial(text), pending_intent)
        prediction_seconds = time.perf_counter() - start_time
        is_proactive = self.settings.proactive and not self.voice_preferences.is_quiet
        context, predictor = self._build_context(state), self._build_predictor() if is_proactive else None
        planner = TurnPlanner(state, context, predictor, is_activated)
        resolve_places = PlaceMentionResolver(self.store.places, context.position, context.now).resolve_mentions
        offset = 0
        for offset, part in split_requests(text, full_prediction):
            if full_prediction.breaks:
                part_start_time = time.perf_counter()
                last_reply = "" if offset else state.memory.last_reply
                prediction = self._model.predict(planner.state.tracker, mask_unknown_words(part), last_reply)
                prediction_seconds += time.perf_counter() - part_start_time
            utterance = Utterance(part, prediction, context.now, get_families(), resolve_places, confidence)
            planner.add_request(utterance, is_partial=bool(full_prediction.breaks))
        reply, pattern, next_intent = planner.build_reply()
        slots = tuple(replace(span, start=span.start + offset, end=span.end + offset) for span in prediction.slots)
        awaiting = _get_awaited_input(planner.state)
        timings_ms = {
            "understand": 1000 * prediction_seconds,
            "answer": 1000 * (time.perf_counter() - start_time - prediction_seconds),
        }
        turn = Turn(
            text, reply.text, planner.intent, prediction.intents, planner.mode, prediction.modes, slots,
            pattern, next_intent, awaiting, timings_ms,
        )  # fmt: skip
        lacks_slot = isinstance(awaiting, Slot) and planner.mode != "b"
        completion_probability = full_prediction.complete * (_MISSING_SLOT_COMPLETION_FACTOR if lacks_slot else 1)
        plan = Plan(
            turn, full_prediction, reply.pre_commit_text, reply.post_commit_text, completion_probability,
            planner.is_addressed, planner.requests_silence, planner.state, tuple(planner.writes), self._turn_count,
            confidence, is_activated,
        )  # fmt: skip
        if points := tuple(context.weather.missing_points):  # the reply is not final, so none of it is spoken early
            return replace(plan, pre_commit_text="", post_commit_text=turn.reply, forecast_points=points)
        return plan

    def commit(self, plan: Plan) -> Turn:
        """Apply the plan's writes and state, replanning first if it needs a forecast or another turn came between.

        If the write fails, the reply reports it, pending tasks are dropped and the plan's state is discarded.
        """
        self.weather.fetch(plan.forecast_points)
        if plan.forecast_points or plan.turn_index != self._turn_count:
            plan = self.plan(plan.turn.heard, confidence=plan.confidence, is_activated=plan.is_activated)
        start_time, turn, state = time.perf_counter(), plan.turn, plan.state
        try:
            self.store.apply(plan.writes)
            if any(not isinstance(write, IntentTransition) for write in plan.writes):
                self.sync_scheduler.notify_write()
        except CarAssistError as error:
            error_reply, state = render_message(create_message("general.not_saved", cause=error)), self.state
            state = replace(state, tasks=(), memory=replace(state.memory, last_reply=error_reply))
            turn = replace(turn, reply=error_reply, pattern=None, next_intent=None, awaiting=None)
        self.voice_preferences = self.store.voice.get_preferences()
        self._state, self._last_activity_time, self._turn_count = state, self._read_clocks(), self._turn_count + 1
        return replace(turn, ms={**turn.ms, "save": 1000 * (time.perf_counter() - start_time)})

    def announcements(self) -> list[Announcement]:
        """Return the announcements that became due since the last call."""
        state = self.state
        context, fix = self._build_context(state), self.locator.get_fix()
        announcements, memory = self._announcer.collect_due(context, fix, self.timer())
        arrivals, memory = self._arrival_announcer.collect_due(replace(context, memory=memory), fix, self.timer())
        announcements = [
            replace(announcement, is_muted=self.voice_preferences.mutes_announcement(announcement.kind))
            for announcement in (*announcements, *arrivals)
        ]
        if announcements:
            if any(announcement.kind != "guidance" for announcement in announcements):
                self._last_activity_time = self._read_clocks()
            self._state = replace(
                state, memory=memory if state.tasks else replace(memory, last_reply=announcements[-1].text)
            )
        return announcements

    def get_overview(self) -> Overview:
        state = self.state
        result = overview.build_overview(state, self._build_context(state), self._build_predictor(), self.settings.demo)
        return replace(result, sync_status=self.sync_scheduler.format_status())

    def get_expectation(self) -> Expectation | None:
        return get_expectation(self.state)

    def get_vocabulary(self) -> list[str]:
        return overview.build_vocabulary(self._build_context(self.state))

    @property
    def state(self) -> DialogueState:
        """The dialogue state, which is reset after IDLE_TIMEOUT_SECONDS without activity by either clock."""
        if self._last_activity_time and any(
            abs(current - previous) > IDLE_TIMEOUT_SECONDS
            for current, previous in zip(self._read_clocks(), self._last_activity_time, strict=True)
        ):
            self._state = DialogueState(self._model.create_initial_state(), expire_memory(self._state.memory))
            self._last_activity_time = None
        return self._state

    def _read_clocks(self) -> tuple[float, float]:
        """Return the timer, which stops during a suspend, and the Unix time, which may be fixed or set back."""
        return self.timer(), self.settings.get_current_time().timestamp()

    def _build_predictor(self) -> NextIntentPredictor:
        return NextIntentPredictor(
            TransitionModel(self._model.transitions, self.store.get_transition_weights()), self.settings.threshold
        )

    def _build_context(self, state: DialogueState) -> SkillContext:
        settings, fix = self.settings, self.locator.get_fix()
        return SkillContext(
            self.store, self._router, ForecastLookup(self.weather), settings.get_current_time(), settings.units,
            *self._resolve_position(), state.memory, heading=fix.reliable_heading if fix else None,
            arrival_margin=timedelta(minutes=settings.arrival_margin),
            has_receiver=self.locator.has_receiver or self.locator.has_reading,
        )  # fmt: skip

    def _resolve_position(self) -> tuple[Point | None, ResponseMessage | None]:
        """Return the car's position, and a warning message if it is stale, assumed or missing."""
        fix = self.locator.get_fix()
        if fix and fix.is_stale:
            return fix.point, create_message("position.old", age=format_duration(timedelta(seconds=fix.age_seconds)))
        if fix:
            return fix.point, create_message("position.set") if self.locator.is_signal_lost else None
        if self.settings.demo:
            return DEMO_POSITION, None
        if home := self.store.places.get_saved_place("home"):
            return home.point, create_message("position.home")
        return None, create_message("position.no_fix") if self.locator.has_receiver else None


@contextmanager
def open_engine(
    settings: Settings,
    *,
    temporary: bool = False,
    model: IntentModel | None = None,
    timer: Callable[[], float] = time.monotonic,
) -> Iterator[Engine]:
    """Open an engine on the configured store, or on a temporary copy of it if `temporary` is set.

    `timer` returns the monotonic seconds on which timeouts are measured; a replay passes its audio time.
    """
    model = model or ISwitch.load(settings.model)
    with ExitStack() as stack:
        engine = Engine(settings, stack.enter_context(open_store(settings, temporary_copy=temporary)), model, timer)
        stack.enter_context(closing(engine.locator)).start()
        stack.enter_context(closing(engine.weather)).start(get_position=engine.get_position)
        stack.enter_context(closing(engine.sync_scheduler)).start()
        yield engine


def _get_awaited_input(state: DialogueState) -> str | None:
    return state.tasks[-1].question.awaiting if state.tasks else None
