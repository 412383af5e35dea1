"""Say SMCalFlow's calendar requests to the engine, and compare the stored calendar with each program's result.

python benchmarks/outcomes.py CORPORA [--split validation|train] [--kind KIND] [--limit N] [--errors] [--model FILE]
    [--respell]

A confirmation is answered with "yes". A wrong write is a wrong calendar that was saved with no question. The model is
trained on the train split, so its errors there point to faults in the resolvers and skills.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from pathlib import Path
from random import Random

from outcome_cases import KINDS, NOW, ZONE, UnsupportedProgramError, execute_program, read_cases

from carassist.config.settings import Settings
from carassist.dialogue.engine import open_engine
from carassist.domain.records import AddEvent, CalendarEntry, UndoableTransaction
from carassist.nlu.iswitch.model import ISwitch
from carassist.training.data.examples import LabelledTurn
from carassist.training.data.verbalization import verbalize_numbers

# Events that no case refers to, at an hour that clashes with almost none.
DISTRACTORS = [
    CalendarEntry(title, start, start + timedelta(minutes=15))
    for title, start in (("Boiler inspection", NOW + timedelta(16, minutes=20)), ("Kayak pickup", NOW + timedelta(37)))
]
IGNORED_WORDS = frozenset(
    [
        "a",
        "an",
        "the",
        "my",
        "our",
        "to",
        "with",
        "at",
        "in",
        "on",
        "for",
        "of",
        "and",
        "s",
        "about",
        "go",
        "event",
        "appointment",
        "meeting",
        "meet",
    ]
)
MAX_CONFIRMATIONS = 2


@dataclass(frozen=True)
class Outcome:
    differences: list[str]
    is_confirmed: bool
    is_written: bool
    transcript: list[str]

    @property
    def is_wrong_write(self):
        return bool(self.differences) and self.is_written and not self.is_confirmed


def run_case(case, model):
    """Return the outcome of `case`, or None if its earlier turns did not leave exactly one event to refer to."""
    with tempfile.TemporaryDirectory() as directory:
        settings = Settings(home=Path(directory), now=NOW.replace(tzinfo=None), timezone=ZONE.key, online=False)
        with open_engine(settings, model=model) as engine:
            seeds = [*DISTRACTORS, *filter(None, [case.seed])]
            writes = tuple(AddEvent(f"seed-{index}", entry) for index, entry in enumerate(seeds))
            engine.store.apply([UndoableTransaction("the seed events", writes)])
            transcript = [f"seed: {format_entry(case.seed)}"] if case.seed else []
            for text in case.setup_texts:
                say_and_confirm(engine, text, transcript)
            before = list_entries(engine)
            targets = [entry for entry in before if entry not in DISTRACTORS]
            if engine.awaiting or len(targets) != (case.kind != "add"):
                return None
            try:
                expected = execute_program(case.program, targets[0] if targets else None)
            except UnsupportedProgramError:
                return None
            is_confirmed = say_and_confirm(engine, case.text, transcript)
            after = list_entries(engine)
    transcript += [f"expected: {format_entry(expected)}"]
    transcript += [f"stored: {format_entry(entry)}" for entry in after if entry not in DISTRACTORS][:3]
    return Outcome(compare_calendar(case.text, expected, before, after), is_confirmed, after != before, transcript)


def respell_case(case):
    """Return `case` with each turn as a recognizer writes it: lower case, numbers in words, no punctuation."""

    def respell_text(text):
        with_ranges = re.sub(r"(?<=[\dm]) ?- ?(?=\d)", " to ", text.lower())
        verbalized = verbalize_numbers(LabelledTurn(with_ranges, frozenset()), Random(text)).text
        return " ".join(re.findall(r"[\w'\u2019]+", verbalized))

    return replace(case, text=respell_text(case.text), setup_texts=tuple(map(respell_text, case.setup_texts)))


def say_and_confirm(engine, text, transcript):
    """Say `text`, accept any confirmation, and return whether there was one."""
    for count in range(MAX_CONFIRMATIONS + 1):
        turn = engine.say("yes" if count else text)
        spans = ", ".join(f"{span.name}:{span.role} {span.text}" for span in turn.slots)
        transcript += [f"> {turn.heard}   [{turn.intent}; {spans}]", f"< {turn.reply}"]
        if turn.awaiting != "confirm":
            break
    return count > 0


def list_entries(engine):
    return [item.entry for item in engine.store.calendar.find_between(NOW - timedelta(30), NOW + timedelta(800))]


def compare_calendar(text, expected, before, entries):
    """Return the names of the fields in which `entries` differ from the distractors and `expected`."""
    stored = [entry for entry in entries if entry not in DISTRACTORS]
    if len(entries) - len(stored) != len(DISTRACTORS) or len(stored) != (expected is not None):
        return ["event count"]
    if expected is None:
        return []
    # The programs correct misspellings, so only the words that were said or stored are compared.
    known_words = extract_words(
        text, *(word for entry in before for word in (entry.title, entry.location, *entry.people))
    )
    candidates = [expected]
    if re.search(r"\bnext\b", text, re.IGNORECASE):  # "next Friday" is in the next week here, and often not there
        candidates.append(replace(expected, start=expected.start + timedelta(7), end=expected.end + timedelta(7)))
    return min((compare_entry(known_words, candidate, stored[0]) for candidate in candidates), key=len)


def compare_entry(known_words, expected, stored):
    """Compare times exactly. A word may be in any text field, because the corpus leaves people inside titles."""
    stored_words = extract_words(stored.title, stored.location, stored.topic, *stored.people)
    expected_words = extract_words(expected.title, expected.location, expected.topic, *expected.people)
    misspelled_words = known_words if expected_words - known_words else set()
    matches = {
        "start": stored.start == expected.start,
        "duration": stored.reminder or stored.end - stored.start == expected.end - expected.start,
        "title": extract_words(expected.title) & known_words <= stored_words,
        "location": extract_words(expected.location) & known_words <= stored_words,
        "people": extract_words(*expected.people) & known_words <= stored_words,
        "extra people": extract_words(*stored.people) <= expected_words | misspelled_words,
    }
    return [name for name, is_match in matches.items() if not is_match]


def extract_words(*texts):
    return set(re.findall(r"[a-z0-9]+", " ".join(texts).lower())) - IGNORED_WORDS


def format_entry(entry):
    if entry is None:
        return "no event"
    return (
        f"{entry.title!r} {entry.start:%a %Y-%m-%d %H:%M} to {entry.end:%m-%d %H:%M} {entry.location!r} {entry.people}"
    )


def print_table(counts):
    columns = ("correct", "wrong write", "confirmed")
    print(f"{'kind':<12}{'cases':>7}{'skipped':>9}" + "".join(f"{column:>13}" for column in columns))
    for kind, row in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        rates = "".join(f"{row[column] / max(row['cases'], 1):>13.1%}" for column in columns)
        print(f"{kind:<12}{row['cases']:>7}{row['skipped']:>9}{rates}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="the directory that contains smcalflow/")
    parser.add_argument("--split", choices=("validation", "train"), default="validation")
    parser.add_argument("--kind", choices=KINDS.values())
    parser.add_argument("--limit", type=int, help="run only the first N cases")
    parser.add_argument("--errors", action="store_true", help="print the transcript of each incorrect case")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--respell", action="store_true", help="say each turn as a recognizer writes it")
    options = parser.parse_args()
    model, counts = ISwitch.load(options.model), defaultdict(Counter)
    cases = read_cases(options.corpora / "smcalflow", options.split == "validation")
    for case in islice((case for case in cases if options.kind in (None, case.kind)), options.limit):
        outcome = run_case(respell_case(case) if options.respell else case, model)
        if outcome is None:
            counts[case.kind]["skipped"] += 1
            continue
        counts[case.kind].update(
            {
                "cases": 1,
                "correct": not outcome.differences,
                "wrong write": outcome.is_wrong_write,
                "confirmed": outcome.is_confirmed,
            }
        )
        if options.errors and outcome.differences:
            print(f"{case.kind}: {', '.join(outcome.differences)}{' (wrong write)' * outcome.is_wrong_write}")
            print("".join(f"  {line}\n" for line in outcome.transcript))
    print_table(counts)


if __name__ == "__main__":
    sys.exit(main())
