import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carassist.config.coordinates import parse_point
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.integrations.csv import import_places, read_places
from carassist.storage.factory import open_store

VALID_CSV = """name,category,latitude,longitude,address,phone,opening_hours,cuisine
Home,home,43.05,-89.44,"3 Larch Court, Flat 2",,,
Crème Brûlée,cafe,43.07,-89.4,2 Kiln Row,0555 0155,Mo-Su 12:00-20:00,coffee_shop
Otter Fuel,fuel,43.08,-89.41,,,24/7,
"""
EXPECTED_PLACES = [
    Place("Home", "home", Point(43.05, -89.44), "3 Larch Court, Flat 2"),
    Place(
        "Crème Brûlée", "cafe", Point(43.07, -89.4), "2 Kiln Row", "", "0555 0155", "Mo-Su 12:00-20:00", "coffee_shop"
    ),
    Place("Otter Fuel", "fuel", Point(43.08, -89.41), hours="24/7"),
]


def write_csv(tmp_path, content):
    path = tmp_path / "places.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        VALID_CSV,
        VALID_CSV.encode("utf-8-sig"),
        VALID_CSV.encode("utf-16"),
        VALID_CSV.encode("cp1252"),
        VALID_CSV.encode("mac_roman"),
        VALID_CSV.replace("43.05,-89.44", "43°03'N,W 89°26'24″"),
        VALID_CSV.replace("\n", "\r\n,,,,,,,\r\n"),
        VALID_CSV.replace("-89", "\N{MINUS SIGN}89"),
        "My places\n\n" + VALID_CSV,
        VALID_CSV.replace(",", ";").replace("; Flat", ", Flat").replace(".", ","),
        VALID_CSV.replace(",", "\t").replace("\t Flat", ", Flat"),
        VALID_CSV.replace("name,category,latitude,longitude", "Name, Type, LAT, Lng").replace(
            "opening_hours", "Opening Hours"
        ),
        VALID_CSV.replace(",fuel,", ",Gas Station,").replace("-89.41", "89.41° W"),
    ],
)
def test_read_places_accepts_encoding_delimiter_and_header_variants(tmp_path, content):
    assert read_places(write_csv(tmp_path, content)) == (EXPECTED_PLACES, [])


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [
        ("", "no header row"),
        ("name,latitude,longitude\n", "no places"),
        ("name,latitude,longitude\nA,143,1\n", "line 2: the latitude"),
        (bytes(range(256)), "not text"),
    ],
)
def test_import_places_reports_error_and_adds_nothing_for_invalid_file(tmp_path, content, expected_error):
    with open_store(Settings()) as store:
        with pytest.raises(CarAssistError, match=expected_error):
            import_places(write_csv(tmp_path, content), store)
        assert store.places.is_empty()


def test_import_places_is_idempotent_and_saves_home(tmp_path):
    path = write_csv(tmp_path, VALID_CSV)
    with open_store(Settings()) as store:
        assert import_places(path, store).summary == "3 new places"
    with open_store(Settings()) as store:
        assert import_places(path, store).summary == "0 new places (3 already known)"
        assert store.places.get_saved_place("home") == EXPECTED_PLACES[0]


def test_read_places_prefers_primary_column_alias(tmp_path):
    content = "Name,Place,Category,Type,Latitude,Longitude\nOtter Fuel,Newport,fuel,chain,43.08,-89.41\n"
    assert read_places(write_csv(tmp_path, content)) == ([Place("Otter Fuel", "fuel", Point(43.08, -89.41))], [])


def import_rows(store, path, *rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["name,category,latitude,longitude", *rows]), "utf-8")
    return import_places(path, store)


def list_cafes(store):
    cafes = store.places.find_nearest(store.places.resolve_place_type("cafe"), Point(43, -89))
    return sorted((cafe.name, cafe.point.lat) for cafe in cafes)


@pytest.mark.parametrize(
    ("row", "expected_error"),
    [
        ("Wren,cafe,143,-89", "the latitude"),
        ("Wren,cafe,89 W,43 N", "the latitude"),
        ("Wren,cafe,43.2,", "the longitude"),
        ("Wren,cafe,43,2,-89", "more values than headings"),
        ('"Wren,cafe,43.2,-89', "a quoted value"),
    ],
)
def test_import_places_names_invalid_row_and_keeps_its_stored_place(store, tmp_path, row, expected_error):
    import_rows(store, tmp_path / "a.csv", "Wren,cafe,43.2,-89")
    report = import_rows(store, tmp_path / "a.csv", "Lark,cafe,43.1,-89", row, "Tern,cafe,43.3,-89")
    assert report.summary == "2 new places, 1 left out"
    assert f"line 3: {expected_error}" in report.warnings[0]
    assert list_cafes(store) == [("Lark", 43.1), ("Tern", 43.3), ("Wren", 43.2)]


@pytest.mark.parametrize("second_path", ["a.csv", "copy/a.csv"])
def test_import_places_replaces_previous_version_of_list(store, tmp_path, second_path):
    import_rows(store, tmp_path / "b.csv", "Rook,cafe,43.9,-89")
    import_rows(store, tmp_path / "a.csv", "Lark,cafe,43.1,-89", "Wren,cafe,43.2,-89", "Tern,cafe,43.3,-89")
    report = import_rows(store, tmp_path / second_path, "Lark,cafe,43.1,-89", "Wren,cafe,43.6,-89")
    assert report == ("0 new places (1 already known), 1 moved, 1 removed", ("Removed Tern, which the list lacks.",))
    assert list_cafes(store) == [("Lark", 43.1), ("Rook", 43.9), ("Wren", 43.6)]


def test_import_places_keeps_place_that_another_list_holds(store, tmp_path):
    for name in ("a.csv", "b.csv"):
        import_rows(store, tmp_path / name, "Lark,cafe,43.1,-89")
    import_rows(store, tmp_path / "b.csv", "Wren,cafe,43.2,-89")
    assert list_cafes(store) == [("Lark", 43.1), ("Wren", 43.2)]


def test_import_places_corrects_place_without_recorded_source(store, tmp_path):
    store.places.add([Place("Lark", "cafe", Point(43.1, -89)), Place("Wren", "cafe", Point(43.2, -89))])
    import_rows(store, tmp_path / "a.csv", "Lark,cafe,43.5,-89")
    assert list_cafes(store) == [("Lark", 43.5), ("Wren", 43.2)]


@pytest.mark.parametrize(
    "content",
    [
        'WKT,name,description\n"POINT (-89.25 43.5)",Lark,',
        'name,coordinates\nLark,"43.5, -89.25"',
        "name;GPS\nLark;43°30'00\"N 89°15'00\"W",
        "name;position\nLark;N 43 30.0 W 89 15.0",
        'name,location\nLark,"geo:43.5,-89.25;u=10"',
        "X,Y,name\n-89.25,43.5,Lark",
    ],
)
def test_read_places_accepts_coordinate_notations(tmp_path, content):
    (place,), invalid_rows = read_places(write_csv(tmp_path, content))
    assert (place.name, place.point, invalid_rows) == ("Lark", Point(43.5, -89.25), [])


def test_read_places_decodes_windows_1250(tmp_path):
    content = "name,lat,lon\nŁódź Główna,51.7,19.4\nPiekarnia Świętokrzyska,52.2,21".encode("cp1250")
    places, _ = read_places(write_csv(tmp_path, content))
    assert [place.name for place in places] == ["Łódź Główna", "Piekarnia Świętokrzyska"]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(-90 * 3600, 90 * 3600), st.integers(-180 * 3600, 180 * 3600))
def test_parse_point_round_trips_degrees_minutes_and_seconds(latitude_seconds, longitude_seconds):
    text = " ".join(
        f"{abs(value) // 3600}°{abs(value) // 60 % 60}'{abs(value) % 60}\"{hemispheres[value < 0]}"
        for value, hemispheres in ((latitude_seconds, "NS"), (longitude_seconds, "EW"))
    )
    assert parse_point(text) == pytest.approx((latitude_seconds / 3600, longitude_seconds / 3600))


def test_import_places_moves_place_despite_malformed_row(store, tmp_path):
    import_rows(store, tmp_path / "a.csv", "Lark,cafe,43.1,-89")
    import_rows(store, tmp_path / "a.csv", "Lark,cafe,43.5,-89", '"Wren')
    assert list_cafes(store) == [("Lark", 43.5)]


def test_listed_place_name_is_found_in_text_at_any_distance(store, tmp_path):
    import_rows(store, tmp_path / "a.csv", "Grandpa,,46,-89")
    assert store.places.find_names_in_text("take me to grandpa", Point(43, -89)) == ["grandpa"]
