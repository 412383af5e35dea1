"""The dashboard application: renders session events, and forwards key presses and typed text to the session."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message
from textual.widgets import Footer, Input

from carassist.config.settings import Settings
from carassist.dashboard.themes import DARK_THEME, LIGHT_THEME
from carassist.dashboard.view_model import ViewModel
from carassist.dashboard.widgets.conversation import ConversationPanel
from carassist.dashboard.widgets.day import DayPanel
from carassist.dashboard.widgets.dialogue_state import SlotMemoryPanel, TasksPanel
from carassist.dashboard.widgets.overview import CreditsPanel, ForecastPanel, RoutePanel, TimingPanel
from carassist.dashboard.widgets.panel import Panel
from carassist.dashboard.widgets.predictions import IntentsPanel, ModesPanel, NextIntentsPanel
from carassist.dashboard.widgets.prompt import Prompt
from carassist.dashboard.widgets.route_map import MapPanel
from carassist.dashboard.widgets.status_bar import StatusBar, compute_meter_level
from carassist.dashboard.widgets.transcript import TranscriptPanel
from carassist.dashboard.widgets.transition_matrix import TransitionMatrixPanel
from carassist.domain.events import (
    ActivityChanged,
    Announcement,
    Event,
    InputLevel,
    Notice,
    Overview,
    PartialTranscript,
    Turn,
)
from carassist.pipeline.session import Session
from carassist.pipeline.session_thread import SessionThread

_PANELS_BY_EVENT: dict[type, tuple[type[Panel], ...]] = {
    InputLevel: (StatusBar,),
    ActivityChanged: (StatusBar, TranscriptPanel, IntentsPanel, ModesPanel),
    PartialTranscript: (TranscriptPanel, IntentsPanel, ModesPanel),
    Announcement: (ConversationPanel,),
    Notice: (ConversationPanel,),
    Turn: (ConversationPanel, TranscriptPanel, IntentsPanel, ModesPanel, TimingPanel, TransitionMatrixPanel),
    Overview: (
        StatusBar,
        NextIntentsPanel,
        TasksPanel,
        SlotMemoryPanel,
        RoutePanel,
        DayPanel,
        MapPanel,
        ForecastPanel,
        CreditsPanel,
        TransitionMatrixPanel,
    ),
}


class SessionEventMessage(Message):
    def __init__(self, event: Event | BaseException) -> None:
        super().__init__()
        self.event = event


class Dashboard(App[BaseException], inherit_bindings=False):
    """`run` returns the exception that ended the session, or None."""

    TITLE = "carassist"
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (118, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "push_to_talk", "Talk", priority=True, tooltip="Listen now, without the wake phrase"),
        Binding("ctrl+o", "toggle_mute", "Mute", priority=True, tooltip="Turn the microphone off or on"),
        Binding("escape", "stop_speaking", "Stop", priority=True, tooltip="Stop speaking"),
        Binding("ctrl+z", "undo", "Undo", priority=True, tooltip="Reverse the last change"),
        Binding("ctrl+g", "toggle_matrix", "Heat map", priority=True, tooltip="Which intent follows which"),
        Binding("ctrl+l", "switch_theme", "Day/night", priority=True),
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("ctrl+c", "quit", show=False),
        Binding("pageup", "scroll_page(-1)", show=False, priority=True),
        Binding("pagedown", "scroll_page(1)", show=False, priority=True),
    ]

    def __init__(self, session: Session, settings: Settings, thread: SessionThread) -> None:
        super().__init__()
        self._session = session
        self._settings = settings
        self._view_model = ViewModel()
        self._thread = thread
        self._meter_level = 0
        self._panels: list[Panel] = []
        for theme in (DARK_THEME, LIGHT_THEME):
            self.register_theme(theme)
        self.theme = settings.theme

    def compose(self) -> ComposeResult:
        view_model = self._view_model
        yield StatusBar(view_model, self._settings)
        with Container(id="body"):
            yield ConversationPanel(view_model)
            yield Container(
                IntentsPanel(view_model),
                ModesPanel(view_model),
                NextIntentsPanel(view_model),
                TasksPanel(view_model),
                SlotMemoryPanel(view_model),
                id="dialogue",
            )
            yield Container(
                RoutePanel(view_model),
                Container(DayPanel(view_model), MapPanel(view_model), id="day"),
                ForecastPanel(view_model),
                TimingPanel(view_model),
                id="overview",
            )
        yield CreditsPanel(view_model)
        yield TransitionMatrixPanel(view_model)
        yield TranscriptPanel(view_model)
        yield Prompt()
        yield Footer()

    def on_mount(self) -> None:
        self._panels = list(self.query(Panel))
        self._session.subscribe(self._post_event)
        self._submit_call(self._session.run)

    def _submit_call(self, action: Callable[..., Any], *arguments: Any) -> None:
        """Schedule `action` on the session's thread without blocking. An exception from it closes the dashboard."""
        self._thread.submit(action, *arguments).add_done_callback(self._post_call_error)

    def _post_call_error(self, call: Future[Any]) -> None:
        if not call.cancelled() and (error := call.exception()):
            self._post_event(error)

    def _post_event(self, event: Event | BaseException) -> None:
        """Queue `event` for the UI thread. Runs on the session's thread, so it must not block."""
        if isinstance(event, InputLevel):
            previous_level, self._meter_level = self._meter_level, compute_meter_level(event.loudness)
            if previous_level == self._meter_level:
                return
        self.post_message(SessionEventMessage(event))

    def on_session_event_message(self, message: SessionEventMessage) -> None:
        event = message.event
        if isinstance(event, BaseException):
            self.exit(event)
            return
        self._view_model.apply_event(event)
        for panel in self._panels:
            if isinstance(panel, _PANELS_BY_EVENT[type(event)]):
                panel.redraw()

    def on_input_changed(self, changed: Input.Changed) -> None:
        self._submit_call(self._session.update_draft, changed.value)

    def on_input_submitted(self) -> None:
        if line := self.query_one(Prompt).take_line():
            self._submit_call(self._session.submit_text, line)

    def action_push_to_talk(self) -> None:
        self._submit_call(self._session.push_to_talk)

    def action_toggle_mute(self) -> None:
        self._submit_call(self._session.toggle_mute)

    def action_stop_speaking(self) -> None:
        self.screen.remove_class("-matrix")
        self._submit_call(self._session.stop_speaking)

    def action_undo(self) -> None:
        self._submit_call(self._session.submit_text, "undo")

    def action_toggle_matrix(self) -> None:
        self.screen.toggle_class("-matrix")

    def action_switch_theme(self) -> None:
        self.theme = LIGHT_THEME.name if self.theme == DARK_THEME.name else DARK_THEME.name

    def action_scroll_page(self, direction: int) -> None:
        conversation = self.query_one(ConversationPanel)
        conversation.scroll_history(-direction * (conversation.size.height - 1))
