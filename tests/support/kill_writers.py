"""Kill writer processes at random times and verify the store. A script, as forking is unsafe with threads.

Usage: python -m tests.support.kill_writers OUTPUT_DIRECTORY KILL_COUNT
"""

import itertools
import json
import os
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from carassist.integrations.importer import import_source
from carassist.storage.factory import open_store
from tests.support.store import (
    add_event,
    change_event,
    find_occurrence,
    make_ics,
    make_settings,
    make_vevent,
    parse_local_time,
)

EVENTS_PER_FILE = 12
KILLS_PER_STORE = 5  # so that many kills occur while a store is being created


def write_until_killed(settings, run_index, confirm):
    """Alternate imports and edits, each with a unique title, and call `confirm(title)` after each commit."""
    with open_store(settings) as store:
        for number in itertools.count():
            title = f"{run_index}.{number}"
            if (run_index + number) % 2:
                path = settings.home.parent / "events.ics"
                path.write_bytes(
                    make_ics(
                        *(make_vevent(f"file {title}", uid=f"{title}/{index}") for index in range(EVENTS_PER_FILE))
                    )
                )
                import_source(str(path), store)
                confirm(f"file {title}")
            else:
                add_event(store, f"draft {title}")
                confirm(f"draft {title}")
                change_event(store, find_occurrence(store, f"draft {title}"), title=f"final {title}")
                confirm(f"final {title}")


def run_and_kill_writer(settings, run_index, rng):
    read_fd, write_fd = os.pipe()
    if not (child_pid := os.fork()):
        try:
            write_until_killed(settings, run_index, lambda title: os.write(write_fd, f"{title}\n".encode()))
        finally:
            os._exit(1)
    os.close(write_fd)
    with os.fdopen(read_fd) as pipe:
        lines = [pipe.readline() for _ in range(rng.choice([0, 1, 1, 2]))]
        time.sleep(rng.uniform(0, 0.015))
        os.kill(child_pid, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child_pid, 0)[1]), "the writer exited before SIGKILL"
        return [line.strip() for line in lines + pipe.readlines()]


def main(output_directory, kill_count):
    rng, confirmed_count = random.Random(7), 0
    for run_index in range(kill_count):
        if run_index % KILLS_PER_STORE == 0:
            settings, confirmed = make_settings(output_directory / f"home{run_index}"), []
        confirmed += (new := run_and_kill_writer(settings, run_index, rng))
        confirmed_count += len(new)
        with open_store(settings) as store:
            title_counts = Counter(
                occurrence.entry.title
                for occurrence in store.calendar.find_between(parse_local_time("06-08"), parse_local_time("06-09"))
            )
            assert title_counts.total() == len(list(store.events.iter_ics_texts())), (
                "the index does not match the events table"
            )
        assert all(count == (EVENTS_PER_FILE if "file" in title else 1) for title, count in title_counts.items()), (
            "an import was partially committed"
        )
        assert all(title in title_counts or title.replace("draft", "final") in title_counts for title in confirmed), (
            "a confirmed write is missing"
        )
    print(json.dumps({"kills": kill_count, "confirmed": confirmed_count}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
