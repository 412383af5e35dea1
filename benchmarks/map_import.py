"""Import an extract, and ten copies of it side by side, and compare the time and the memory.

python benchmarks/map_import.py [EXTRACT.osm.pbf]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import osmium

NEWPORT_EXTRACT = Path(__file__).resolve().parents[2] / "shared" / "osm" / "newport-wales.osm.pbf"
COPY_COUNT = 10
ID_STEP = 20_000_000_000  # above every id in OpenStreetMap
LONGITUDE_STEP_DEGREES = 0.5


def translate_entity(entity, copy_index):
    offset = copy_index * ID_STEP
    if entity.is_node():
        return entity.replace(
            id=entity.id + offset, location=(entity.lon + copy_index * LONGITUDE_STEP_DEGREES, entity.lat)
        )
    if entity.is_way():
        return entity.replace(id=entity.id + offset, nodes=[node.ref + offset for node in entity.nodes])
    return entity.replace(
        id=entity.id + offset, members=[(member.type, member.ref + offset, member.role) for member in entity.members]
    )


def write_copies(extract, path, copy_count):
    with osmium.SimpleWriter(path) as writer:
        for entity_type in (osmium.osm.NODE, osmium.osm.WAY, osmium.osm.RELATION):
            for copy_index in range(copy_count):
                for entity in osmium.FileProcessor(extract, entity_type):
                    writer.add(translate_entity(entity, copy_index))
    return path


def measure_import(extract, home):
    """Return the elapsed seconds, CPU seconds and peak megabytes of `carassist import`, including the tile builder."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "carassist", "import", extract, "--home", home]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit("The import failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def main():
    extract = Path(sys.argv[1]) if sys.argv[1:] else NEWPORT_EXTRACT
    if not extract.is_file():
        sys.exit(f"{extract} does not exist; pass the path of an .osm.pbf extract.")
    with tempfile.TemporaryDirectory() as directory:
        copies = write_copies(extract, Path(directory, "copies.osm.pbf"), COPY_COUNT)
        small, large = (
            measure_import(extract, Path(directory, "small")),
            measure_import(copies, Path(directory, "large")),
        )
    print(f"{'':16}{'1 copy':>10}{f'{COPY_COUNT} copies':>12}{'ratio':>8}")
    ratios = [large_value / small_value for small_value, large_value in zip(small, large, strict=True)]
    for row in zip(("seconds", "CPU seconds", "peak memory, MB"), small, large, ratios, strict=True):
        print("{:16}{:10.1f}{:12.1f}{:8.1f}".format(*row))
    print(f"Worst ratio {max(ratios):.1f}; the target is at most {COPY_COUNT}.")
    return int(max(ratios) > COPY_COUNT)


if __name__ == "__main__":
    sys.exit(main())
