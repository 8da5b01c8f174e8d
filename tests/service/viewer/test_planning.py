"""The planner's answers agree with the command line, and its names with the map."""

import json

import numpy as np
import pytest

from navcore.errors import InputError
from service.cli.commands.episodes.view import route_arguments
from service.http.viewer.view import View
from tests.service.viewer.villages import MARKUP, A, B, D

HILL = [(500_020.5, 4_000_060.25), (500_100, 4_000_130), (500_170.125, 4_000_070)]
TRIPS = {
    "raster": {"points": HILL, "closures": [[(500_060, 4_000_070), (500_060, 4_000_130)]]},
    "roads": {
        "points": [(10.001, 47.0), (10.011, 47.0)],
        "closures": [[(10.005, 46.999), (10.007, 46.999), (10.006, 47.001)]],
    },
}


def near(view, subject, point, radius_m):
    x_m, y_m = np.subtract(subject.frame.to_world(*point), view.answer("scene", {})["origin"][:2])
    return {"x_m": x_m, "y_m": y_m, "radius_m": radius_m}


@pytest.mark.parametrize("kind", TRIPS)
def test_the_shown_commands_give_the_very_figures_and_files(planned_on, run_shown, tmp_path, kind):
    view = View(planned_on(kind, payload_kg=400))
    trip = TRIPS[kind] | {"objective": "time", "charge": 0.55}
    routes = view.answer("routes", trip)["routes"]
    assert [route["label"] for route in routes] == ["Fastest", "Shortest"]
    for shown in routes[::-1]:
        assert "--payload 400 --charge 0.55" in shown["command"]
        (own,) = run_shown(shown["command"], "--out", "own.geojson")["routes"]
        for name in ("length_m", "time_s", "energy_kj", "final_charge"):
            assert shown[name] == own[name]
    file = view.answer("file", trip | {"of": "routes", "suffix": ".geojson"})
    assert json.loads(file["content"].tobytes()) == json.loads(
        (tmp_path / "own.geojson").read_text()
    )
    open_m = view.answer("routes", trip | {"closures": []})["routes"][1]["length_m"]
    assert routes[1]["length_m"] > open_m + 10

    reach = view.answer("reach", trip | {"budget": 0.25, "round_trip": True})
    own = run_shown(reach["command"])
    assert (own["budget"], own["round_trip"]) == (15, True)
    assert reach["area_km2"] == own["area_km2"] > 0


def test_what_the_page_chooses_is_taken_out_of_the_typed_flags():
    typed = "a.tif --port 0 --payload 400 --objective=time --grip 0.5 --vehicle ugv --no-browser"
    assert route_arguments(typed.split()) == ("a.tif", "--grip", "0.5")


def test_a_click_snaps_as_far_as_its_radius(planned_on):
    view = View(subject := planned_on("roads"))
    beside = (10.006, 47.0005)  # 56 m from High Street
    assert view.answer("snap", near(view, subject, beside, 10))["at"] == beside
    snapped = view.answer("snap", near(view, subject, beside, 100))
    assert snapped["at"] == pytest.approx((10.006, 47.0), abs=3e-5)
    assert snapped["name"] == "High Street"


def test_on_a_raster_a_click_snaps_off_a_wall(planned_on):
    view = View(subject := planned_on("raster"))
    wall = (500_148.0, 4_000_170.0)
    assert view.answer("snap", near(view, subject, wall, 1))["at"] == wall
    assert (
        1
        < np.hypot(*np.subtract(view.answer("snap", near(view, subject, wall, 16))["at"], wall))
        <= 16
    )


def test_a_search_ignores_accents_and_tells_streets_of_one_name_apart(planned_on):
    view = View(subject := planned_on("roads"))

    def found(text):
        return [
            (each["name"], each["about"], each["at"])
            for each in view.answer("search", {"text": text})["found"]
        ]

    assert found("EZE") == [("Èze", "village", D)]
    assert found("onerror") == [(MARKUP, "village", B)]
    assert {round(at[1], 3) for *_, at in found("street high")} == {47.0, 47.006}
    assert found("47.0, 10.0") == [("47, 10", "latitude, longitude", A)]
    assert found("nowhere") == found(" ") == found("1e999, 2") == found("500, 500") == []
    kinds = [
        {
            label["kind"]
            for label in view.answer("labels", near(view, subject, A, radius_m))["labels"]
        }
        for radius_m in (1000, 10_000)
    ]
    assert kinds == [{"village", "street"}, {"village"}]


@pytest.mark.parametrize(
    ("name", "request_", "message"),
    [
        ("routes", {"points": HILL[:1]}, "a start and a goal"),
        ("routes", {"points": HILL * 200}, "past the limit of 500"),
        ("routes", {"points": HILL, "charge": 2}, "charge"),
        ("routes", {"points": HILL, "vehicle": "a/b.yaml"}, "no vehicle"),
        ("routes", {"points": HILL, "closures": [HILL[:1]]}, "at least 2"),
        ("reach", {"points": HILL, "objective": "time"}, "needs a budget"),
        ("sketch", {"points": [[1e300, 0]]}, "not on this map"),
        ("file", {"points": HILL, "of": "routes", "suffix": "/../x"}, "suffix"),
        ("frame", {"time_s": 0}, "for a map"),
    ],
)
def test_a_bad_request_gets_its_reason(planned_on, name, request_, message):
    with pytest.raises(InputError, match=message):
        View(planned_on("raster")).answer(name, request_)
