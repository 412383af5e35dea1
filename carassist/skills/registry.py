"""The skill registry. Any module under `carassist.skills` registers skills by listing them in `SKILLS`."""

import importlib
import pkgutil
from functools import cache

from carassist import skills
from carassist.domain.ontology import Intent
from carassist.skills.api.skill import Skill, SkillKind


@cache
def get_skills() -> dict[str, Skill]:
    """Import every module under `carassist.skills` and return the registered skills, keyed by intent.

    An intent without a skill is handled as out of scope.
    """
    module_infos = pkgutil.walk_packages(skills.__path__, f"{skills.__name__}.")
    modules = (importlib.import_module(module_info.name) for module_info in module_infos)
    registered = {skill.intent: skill for module in modules for skill in getattr(module, "SKILLS", ())}
    return {intent: registered.get(intent, registered[Intent.OUT_OF_SCOPE]) for intent in Intent}


def get_intent(kind: SkillKind) -> Intent:
    """Return the intent of the first skill of `kind`."""
    return next(skill.intent for skill in get_skills().values() if skill.kind is kind)


@cache
def get_families() -> dict[Intent, tuple[Intent, ...]]:
    """Return the members of each intent's family, or only the intent if it has none."""
    skills = get_skills()
    return {
        intent: tuple(
            other for other in Intent if other == intent or (skill.family and skills[other].family == skill.family)
        )
        for intent in Intent
        for skill in [skills[intent]]
    }
