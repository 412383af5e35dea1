"""The handler that mutes the assistant's speech, and sets its volume and speed."""

from dataclasses import replace

from carassist.domain.ontology import Intent
from carassist.domain.records import UndoableTransaction
from carassist.domain.request import Request
from carassist.domain.semantics import Operation
from carassist.domain.voice import MAX_VOICE_STEP, VoicePreferences
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result
from carassist.skills.api.skill import Skill, SkillKind

_STEP_OPERATIONS = (Operation.LOUDER, Operation.SOFTER, Operation.FASTER, Operation.SLOWER)


def handle_voice(request: Request, context: SkillContext) -> SkillResult:
    """Save the change. Only muting can require confirmation, because the driver would miss turns after a mistake."""
    pending = [write for write in context.iter_pending_changes() if isinstance(write, VoicePreferences)]
    current, operation = pending[-1] if pending else context.store.voice.get_preferences(), request.operation
    preferences = _apply_operation(current, operation)
    if preferences == current:
        return create_result(create_message(f"voice.{operation}{'_limit' * (operation in _STEP_OPERATIONS)}"))
    write = UndoableTransaction("the change to my voice", (preferences,))
    is_muting = operation in (Operation.DEFAULT, Operation.MUTE_GUIDANCE)
    confirmation_prompt = create_message(f"voice.propose_{operation}") if is_muting else None
    return create_result(create_message(f"voice.{operation}"), write=write, confirmation_prompt=confirmation_prompt)


def _apply_operation(preferences: VoicePreferences, operation: Operation) -> VoicePreferences:
    step = 1 if operation in (Operation.LOUDER, Operation.FASTER) else -1
    match operation:
        case Operation.LOUDER | Operation.SOFTER:
            return replace(preferences, volume_step=_clamp_step(preferences.volume_step + step))
        case Operation.FASTER | Operation.SLOWER:
            return replace(preferences, speed_step=_clamp_step(preferences.speed_step + step))
        case Operation.MUTE_GUIDANCE | Operation.UNMUTE_GUIDANCE:
            return replace(preferences, is_guidance_muted=operation == Operation.MUTE_GUIDANCE)
        case _:
            is_quiet = operation != Operation.UNMUTE
            return replace(preferences, is_quiet=is_quiet, is_guidance_muted=is_quiet)


def _clamp_step(step: int) -> int:
    return max(-MAX_VOICE_STEP, min(step, MAX_VOICE_STEP))


SKILLS = [Skill(Intent.VOICE, handle_voice, SkillKind.CONTROL, has_side_effects=True)]
