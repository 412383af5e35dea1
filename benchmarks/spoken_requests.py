"""The sentences of the speech benchmarks. They are model-written, and were not used to tune the recognizer."""

from carassist.config.settings import Settings
from carassist.speech.asr import vosk
from carassist.speech.model_cache import get_cache_directory

DEMO_SETTINGS = {"demo": True, "now": "2027-06-07T06:00", "timezone": "America/Chicago"}
DEMO_FLAGS = ["--demo", "--now", DEMO_SETTINGS["now"], "--timezone", DEMO_SETTINGS["timezone"]]

_BY_INTENT = {
    "weather.query": [
        "is it going to rain in Chicago tomorrow",
        "how cold will it get tonight",
        "what does the weekend look like in Denver weather wise",
        "will I need an umbrella on Thursday",
    ],
    "calendar.query": [
        "what have I got on this afternoon",
        "when is my dentist appointment",
        "who is coming to the design review",
        "read me my schedule for Friday",
    ],
    "calendar.add": [
        "put a haircut in my calendar for Thursday at two",
        "book a budget meeting next Monday at eleven",
        "schedule lunch with Omar on Wednesday at noon",
    ],
    "calendar.change": ["move my dentist appointment to five", "push the design review back by an hour"],
    "calendar.cancel": ["cancel dinner with Mom on Wednesday", "take the soccer game off my calendar"],
    "calendar.free": ["am I free tomorrow morning"],
    "reminder.add": ["remind me to call the garage at four", "set a reminder to buy milk tonight"],
    "place.find": [
        "find a gas station close to here",
        "is there a pharmacy open nearby",
        "I am looking for somewhere to get coffee",
        "where can I park around here",
    ],
    "place.info": ["what time does Saffron Table close", "what is the phone number for Willow Dental"],
    "route.start": ["take me to Heron Park", "give me directions to Trattoria Rosa"],
    "route.eta": ["how long will it take to get home", "when should I leave for the dentist"],
    "route.traffic": ["how is the traffic on the way to work"],
    "clock": ["what time is it in London"],
}
REQUESTS = [(text, intent) for intent, texts in _BY_INTENT.items() for text in texts]

BACKGROUND_SENTENCES = [
    "we had pizza yesterday and it was not very good",
    "my computer broke down again last week",
    "the committee voted to repair the old bridge",
    "commuters were held up for most of the morning",
    "come to think of it she never did call back",
    "completely new players will start in the second half",
    "can you believe what they charge for a sandwich",
    "companies reported better sales this quarter",
    "and that was the latest single from their new album",
    "put your seat belt on and stop kicking your brother",
]


def list_available_recognizers():
    """Return the `asr` values that can be loaded without downloading the Vosk model."""
    has_vosk = vosk.contains_model(Settings().vosk_model or get_cache_directory() / vosk.MODEL_NAME)
    return ["moonshine", "vosk", "both"] if has_vosk else ["moonshine"]
