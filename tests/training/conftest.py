import json

import pytest

CITIES = [
    f"{first}{last}" for first in ("Ash", "Elm", "Oak", "Fox", "Red", "Hay") for last in ("ton", "by", "ford", "ley")
]


@pytest.fixture(scope="session")
def corpora(tmp_path_factory):
    """Six tiny, model-written corpora in the upstream file formats."""
    directory = tmp_path_factory.mktemp("corpora")

    def write_file(name, content):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content if isinstance(content, str) else json.dumps(content))

    for domain in ("navigation", "weather", "reminder", "alarm", "timer", "event", "messaging", "music"):
        rows = ["domain\tutterance\tsemantic_parse", *(map(_build_topv2_row, CITIES) if domain == "navigation" else ())]
        write_file(f"topv2/{domain}_train.tsv", "\n".join(rows))
    write_file(
        "massive/en-US.jsonl", "\n".join(json.dumps(row) for city in CITIES for row in _build_massive_rows(city))
    )
    clinc = {"train": [["what time is it", "time"], ["yes", "yes"]], "oos_train": [["how deep is the sea", "oos"]]}
    write_file("clinc150/data_full.json", clinc)
    write_file("kvret/kvret_train_public.json", [_build_kvret_record(city) for city in CITIES])
    write_file("sgd/train/dialogues_001.json", [_build_sgd_record(city) for city in CITIES])
    write_file("smcalflow/train.jsonl", "\n".join(json.dumps(_build_smcalflow_record(index)) for index in range(30)))
    return directory


def _build_smcalflow_record(index):
    program = f'(Yield (CreatePreflightEventWrapper (Event.subject_? (?= "lesson {index}"))))'
    turn = {"turn_index": 0, "user_utterance": {"original_text": f"Book lesson {index}"}, "lispress": program}
    return {"dialogue_id": str(index), "turns": [turn]}


def _build_topv2_row(city):
    parse = f"[IN:GET_ESTIMATED_DURATION Time from [SL:SOURCE {city} ] to [SL:DESTINATION Rome ] ? ]"
    return f"navigation\tTime from {city} to Rome?\t{parse}"


def _build_massive_rows(city):
    annotated = f"weather in [place_name : {city}] next [date : friday]"
    yield {"partition": "train", "intent": "weather_query", "annot_utt": annotated}
    yield {"partition": "dev", "intent": "play_music", "annot_utt": "play some jazz"}


def _build_kvret_record(city):
    reply = {"utterance": "Which day?", "end_dialogue": False, "slots": {"location": city.lower()}}
    turns = [
        {"turn": "driver", "data": {"utterance": f"Forecast for {city}"}},
        {"turn": "assistant", "data": reply},
        {"turn": "driver", "data": {"utterance": "Monday"}},
        {"turn": "assistant", "data": {"utterance": "Dry.", "end_dialogue": False, "slots": {"date": "Monday"}}},
    ]
    return {"scenario": {"task": {"intent": "weather"}}, "dialogue": turns}


def _build_sgd_record(city):
    def build_exchange(text, acts, reply, slots=()):
        actions = [{"act": act} for act in acts.split()]
        frame = {"service": "Calendar_1", "slots": slots, "actions": actions, "state": {"active_intent": "AddEvent"}}
        return [{"utterance": text, "frames": [frame]}, {"utterance": reply}]

    place = [{"slot": "event_location", "start": 15, "exclusive_end": 15 + len(city)}]
    turns = build_exchange(f"Add a visit at {city}", "INFORM_INTENT", "Is that right?", place)
    turns += build_exchange("Yes, thank you", "AFFIRM THANK_YOU", "Added.") + build_exchange("Bye", "GOODBYE", "Bye.")
    return {"turns": turns}
