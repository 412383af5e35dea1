"""The driver's preferences for the assistant's speech."""

from dataclasses import dataclass

MAX_VOICE_STEP = 3
_DECIBELS_PER_STEP = 4
_SPEED_FACTOR_PER_STEP = 1.15


@dataclass(frozen=True)
class VoicePreferences:
    """The field order is that of the table and of the undo log, so changing it needs a migration."""

    is_quiet: bool = False  # only replies and reminders are spoken
    is_guidance_muted: bool = False
    volume_step: int = 0  # from -MAX_VOICE_STEP to MAX_VOICE_STEP, as is `speed_step`
    speed_step: int = 0

    @property
    def gain(self) -> float:
        return float(10 ** (_DECIBELS_PER_STEP * self.volume_step / 20))

    @property
    def speed(self) -> float:
        return _SPEED_FACTOR_PER_STEP**self.speed_step

    def mutes_announcement(self, kind: str) -> bool:
        return self.is_guidance_muted if kind == "guidance" else self.is_quiet and kind != "reminder"
