"""The tag rules alone, against the examples of the OpenStreetMap wiki."""

import math
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore import NavsimWarning
from roadnet.classes import class_mask
from roadnet.hours import parse_period
from roadnet.osm.countries import LEFT_HAND, place_of, zones_at
from roadnet.osm.tags import TagReader
from roadnet.osm.values import amounts
from roadnet.rules import NO_RULE, Access, Traits
from roadnet.tables import Structure

CAR = Traits(class_mask("passenger"), False, 1.5, 1.8, 4.8, 2100, 1600, 900)
VAN = Traits(class_mask("delivery"), False, 2.2, 2.06, 5.6, 4250, 3000, 1600)
TRUCK = Traits(class_mask("truck"), False, 3.5, 2.45, 7.1, 11000, 7000, 4000)
BUS = TRUCK._replace(vehicle_class=class_mask("bus"))
JEEP = CAR._replace(off_road=True)
FLEET = {"car": CAR, "van": VAN, "truck": TRUCK, "bus": BUS}
CLOSED, LOCAL, OPEN = Access.CLOSED, Access.LOCAL, Access.OPEN
MONDAY, SUNDAY = "2026-03-02", "2026-03-01"


def tags_of(text):
    return dict(tag.split("=", 1) for tag in text.split(" + ") if tag)


def road(text, zone=""):
    tags = tags_of(text)
    return TagReader().road(tags if "route" in tags else {"highway": "primary", **tags}, zone)


def access(text, traits, depart=None, side="forward", zone="Europe/Berlin"):
    way = getattr(road(text, zone), side, None)
    if not way or not way.allowed & traits.vehicle_class:
        return CLOSED
    by_class = LOCAL if way.destination_only & traits.vehicle_class else OPEN
    return min(by_class, (way.rule or NO_RULE).admits(traits, depart and parse_period(depart)))


def passage(text, traits, depart=None):
    node = TagReader().node(tags_of(text), "Europe/Berlin")
    by_class = LOCAL if node.local & traits.vehicle_class else OPEN
    by_class = by_class if node.passing & traits.vehicle_class else CLOSED
    return min(by_class, (node.rule or NO_RULE).admits(traits, depart and parse_period(depart)))


def kmh(text, traits=CAR, zone="", depart=None, side="forward"):
    way = getattr(road(text, zone), side)
    own_mps = (way.rule or NO_RULE).speed_mps(traits, depart and parse_period(depart))
    return round(3.6 * (way.speed_mps if math.isnan(own_mps) else own_mps), 1)


def verdicts(judge, text):
    """Such as "car van (truck)": who is admitted, in brackets if only to a destination."""
    found = {name: judge(text, traits) for name, traits in FLEET.items()}
    return " ".join(name if v == OPEN else f"({name})" for name, v in found.items() if v)


@pytest.mark.parametrize(
    ("texts", "metres"),
    [
        ("3.5|3,5|3.5 m|3.5m|3.50 M|350 cm|350|3500 mm|3.5 metres|4;3.5", 3.5),
        (
            "12'6\"|12' 6\"|12'6''|12'6|12 ft 6 in|12.5 ft|12.5'|12\u20326\u2033|12'-6\"|150 in",
            3.81,
        ),
        ("~3|<3|ca. 3 m|3 (est.)|below_default", 3),
        ("none|default|unsigned", math.inf),
        ("low|0|-3|3.5 t|1.2.3|", None),
    ],
)
def test_lengths(texts, metres):
    for text in texts.split("|"):
        assert amounts.limit(text, "height_m", "") == pytest.approx(metres), text


@pytest.mark.parametrize(
    ("texts", "country", "kg"),
    [
        ("7.5|7,5|7.5 t|7.5t|7.5 T|7,500 t|7500 kg|7,500 kg|7.500 kg|7 500 kg|7500", "DE", 7500),
        ("80,000 lbs|80000 lb|40 st|40 tons|80000|80,000", "US", 36287.4),
        ("10 lt|200 cwt", "GB", 10160.5),
    ],
)
def test_weights(texts, country, kg):
    for text in texts.split("|"):
        assert amounts.limit(text, "weight_kg", country) == pytest.approx(kg, abs=0.1), text


def test_inclines_and_durations():
    grades = [road(f"incline={text}").incline for text in ("30%", "-12 %", "8", "45°", "up")]
    assert grades == pytest.approx([0.3, -0.12, 0.08, 1.0, math.nan], nan_ok=True)
    texts = "00:05", "5", "1:30", "01:30:15", "PT1H30M", "P1DT2H", "soon"
    assert [*map(amounts.duration_s, texts)] == [300, 300, 5400, 5415, 5400, 93600, None]


@pytest.mark.parametrize(
    ("text", "admitted"),
    [
        ("maxheight=2.1", "car"),
        ("maxheight=3.5", "car van truck bus"),
        ("maxheight=4 + maxheight:physical=3", "car van"),
        ("maxwidth=1.8", "car"),
        ("maxwidth:physical=2.3", "car van"),
        ("width=2.2", "car van"),
        ("maxlength=6", "car van"),
        ("maxweight=3.5", "car van"),
        ("maxweightrating=3.5", "car"),
        ("maxweightrating:hgv=7.5", "car van bus"),
        ("maxweight:hgv=3.5", "car van bus"),
        ("maxweight=3.5 + maxweight:bus=none", "car van bus"),
        ("maxaxleload=3", "car van"),
        ("maxweight:backward=2", "car van truck bus"),
        ("maxweight:hgv:forward=2 + maxweight:hgv=20", "car van bus"),
        ("maxweight=3.5 + maxweight:conditional=none @ destination", "car van (truck) (bus)"),
        ("maxweight=3.5 + maxweight:conditional=none @ (delivery; bus)", "car van (truck) (bus)"),
        ("maxweight=3.5 + maxweight:conditional=none @ psv", "car van bus"),
        ("hgv:conditional=no @ (weight>6)", "car van bus"),
        ("hgv:conditional=no @ (weight>7.5)", "car van truck bus"),
        ("motor_vehicle:conditional=destination @ (weightrating>3.5)", "car (van) (truck) (bus)"),
        ("access:conditional=no @ (length>=5.6 AND height<3)", "car truck bus"),
        ("access:conditional=no @ wet", "car van truck bus"),
        ("access:hgv=no", "car van bus"),
        ("access=employees", "(car) (van) (truck) (bus)"),
        ("abandoned=yes", "(car) (van) (truck) (bus)"),
        ("maxheight:lanes=2|3", "car van"),
        ("maxheight:lanes=2|", "car van truck bus"),
        ("maxheight:lanes:backward=2|2", "car van truck bus"),
        ("hgv:lanes=no|no", "car van bus"),
        ("hgv:lanes=no|yes", "car van truck bus"),
        ("access=no + access:lanes=yes|no", ""),
        ("hov=designated", "bus"),
        ("hov:lanes=designated|designated + lanes=2", "bus"),
        ("hov=designated + lanes=3", "car van truck bus"),
        ("hov=designated + hov:lanes=designated|yes", "car van truck bus"),
        ("access=private", "(car) (van) (truck) (bus)"),
        ("access=private + psv=yes", "(car) (van) (truck) bus"),
        ("access=delivery;psv", "(van) (truck) bus"),
        ("access=permit", ""),
        ("construction=yes", "(car) (van) (truck) (bus)"),
        ("construction=primary + motor_vehicle=yes", "car van truck bus"),
        ("construction=minor", "car van truck bus"),
        ("highway=service + service=emergency_access", ""),
        ("highway=service + service=driveway", "(car) (van) (truck) (bus)"),
        ("highway=pedestrian", ""),
        ("highway=pedestrian + access=yes", ""),
        ("highway=pedestrian + motor_vehicle=delivery", "(van) (truck)"),
        ("smoothness=impassable", ""),
        ("smoothness=horrible", ""),
        ("route=ferry", ""),
        ("route=ferry + foot=yes", ""),
        ("route=ferry + motorcar=yes + hgv=no", "car van bus"),
        ("route=ferry + ferry=secondary + maxweight=5", "car van"),
        ("route=shuttle_train", "car van truck bus"),
    ],
)
def test_who_may_drive_a_way(text, admitted):
    assert verdicts(access, text) == admitted


@pytest.mark.parametrize(
    ("text", "admitted"),
    [
        ("barrier=gate", "car van truck bus"),
        ("barrier=gate + access=customers", "(car) (van) (truck) (bus)"),
        ("barrier=lift_gate + access=private", "(car) (van) (truck) (bus)"),
        ("barrier=gate + access=private + locked=yes", ""),
        ("barrier=gate + width=2.2", "car van"),
        ("barrier=bollard", ""),
        ("barrier=bollard + access=private", ""),
        ("barrier=bollard + psv=yes", "bus"),
        ("barrier=bus_trap", "bus"),
        ("barrier=height_restrictor + maxheight=2.3", "car van"),
        ("barrier=height_restrictor", "car"),
        ("maxweight:backward=3.5", "car van"),
        ("motor_vehicle=no", ""),
        ("highway=crossing + access=private + width=1", "car van truck bus"),
    ],
)
def test_who_may_pass_a_node(text, admitted):
    assert verdicts(passage, text) == admitted


@pytest.mark.parametrize(
    ("when", "open_at", "closed_at"),
    [
        ("06:00-22:00", ["23:00", "05:00/05:59", "22:00/05:00"], ["06:00", "05:00/06:01"]),
        ("22:00-06:00", ["12:00"], ["03:00", f"{MONDAY}T21:00/23:00"]),
        ("Mo-Fr 07:00-09:00; Sa 10:00-12:00", [f"{SUNDAY}T08:00", "13:00"], [f"{MONDAY}T08:00"]),
        ("Mo-Fr 07:00-09:00", [f"{MONDAY}T08:30Z"], [f"{MONDAY}T06:30Z", "08:00"]),
        ("Su,PH", ["2026-10-02T12:00"], ["2026-10-03T12:00", "12:00"]),
        ("Nov 15-Apr 15", ["2026-07-01T12:00"], [f"{MONDAY}T12:00", "12:00"]),
        ("winter", ["2026-07-01T12:00"], ["2026-01-01T12:00"]),
        ("sunset-sunrise", ["2026-06-21T20:00"], ["2026-12-21T20:00"]),
        ("weight>5 AND 06:00-22:00", ["23:00"], ["12:00"]),
        ("when the bell rings", [], ["12:00"]),
    ],
)
def test_hours_count_when_the_time_is_given_and_else_strictly(when, open_at, closed_at):
    text = f"hgv:conditional=no @ ({when})"
    assert [access(text, TRUCK, depart) for depart in open_at] == [OPEN] * len(open_at)
    assert {access(text, TRUCK, depart) for depart in [None, *closed_at]} == {CLOSED}
    assert access(text, CAR) == OPEN


def test_conditions_that_open_need_the_time():
    zone = "highway=pedestrian + motor_vehicle:conditional=delivery @ (06:00-11:00)"
    assert [access(zone, VAN, at) for at in (None, "08:00", "12:00")] == [CLOSED, LOCAL, CLOSED]
    gate = "barrier=gate + opening_hours=08:00-18:00"
    assert [passage(gate, CAR, at) for at in (None, "09:00", "19:00")] == [CLOSED, OPEN, CLOSED]
    tidal = "oneway=reversible + oneway:conditional=yes @ (06:00-10:00); -1 @ (15:00-19:00)"
    for side, open_at in (("forward", "08:00"), ("backward", "16:00")):
        found = {at: access(tidal, CAR, at, side) for at in (None, "08:00", "12:00", "16:00")}
        assert [at for at, verdict in found.items() if verdict] == [open_at]


def test_road_works_that_are_over_close_nothing():
    year = date.today().year
    works = "access:conditional=no @ ({0} Mar 01-{0} Jun 30)".format
    assert (access(works(year - 1), CAR), access(works(year + 1), CAR)) == (OPEN, CLOSED)
    assert access(works(year - 1), CAR, f"{year - 1}-04-01T08:00") == CLOSED


def test_unknown_holidays_are_read_strictly():
    text = "hgv:conditional=no @ PH"
    assert access(text, TRUCK, f"{MONDAY}T08:00", zone="Antarctica/Troll") == CLOSED


@pytest.mark.parametrize(
    "text",
    ["8", "25:00", "2026-03-02", "noon", f"{MONDAY}T09:00/{SUNDAY}T09:00", "0001-01-01T00:00"],
)
def test_a_bad_time_is_refused(text):
    with pytest.raises(ValueError, match=r"is not a time|must end after"):
        parse_period(text)


@pytest.mark.parametrize(
    ("text", "zone", "car", "truck"),
    [
        ("maxspeed=FR:rural", "Europe/Berlin", 80, 80),
        ("maxspeed=DE:rural", "", 100, 60),
        ("maxspeed=100", "Europe/Berlin", 100, 60),
        ("maxspeed=100", "", 100, 100),
        ("maxspeed=100 + maxspeed:hgv=70", "Europe/Berlin", 100, 70),
        ("maxspeed=55 mph + maxspeed:hgv=20 mph", "", 88.5, 32.2),
        ("maxspeed=RU:urban", "", 60, 60),
        ("maxspeed=BE-VLG:rural", "", 70, 60),
        ("maxspeed=GB:zone20", "", 32.2, 32.2),
        ("maxspeed:type=GB:nsl_single", "", 96.6, 80.5),
        ("zone:traffic=DE:urban", "", 50, 50),
        ("source:maxspeed=sign", "", 70, 70),
        ("highway=motorway + maxspeed=none", "Europe/Berlin", 130, 80),
        ("highway=motorway", "Europe/Oslo", 110, 80),
        ("highway=motorway", "America/Chicago", 104.6, 104.6),
        ("highway=track + zone:traffic=DE:rural", "", 15, 15),
        ("maxspeed=90 + maxspeed:conditional=50 @ (weight>7.5)", "", 90, 50),
        ("maxspeed=90 + maxspeed:conditional=70 @ wet", "", 90, 90),
        ("maxspeed=90 + surface=gravel", "", 40, 40),
        ("maxspeed=90 + maxspeed:hgv=60 + smoothness=very_bad", "", 20, 20),
    ],
)
def test_speeds_by_class_and_country(text, zone, car, truck):
    assert (kmh(text, CAR, zone), kmh(text, TRUCK, zone)) == (car, truck)


def test_a_bus_has_its_own_general_limit():
    assert [
        kmh(f"{text}maxspeed=100", BUS, "Europe/Rome") for text in ("", "highway=motorway + ")
    ] == [80, 100]


def test_speeds_by_time():
    night = "highway=motorway + maxspeed=100 + maxspeed:conditional=130 @ (19:00-06:00)"
    times = None, "12:00", "23:00"
    assert [kmh(night, CAR, "Europe/Amsterdam", at) for at in times] == [100, 100, 130]
    assert [kmh(night, TRUCK, "Europe/Amsterdam", at) for at in times] == [80, 80, 80]
    school = "maxspeed=50 + maxspeed:conditional=30 @ (07:00-17:00)"
    assert [kmh(school, depart=at) for at in times] == [30, 30, 50]


def test_surfaces():
    rules = [road(f"surface={name}").forward.rule for name in ("sett", "gravel", "dirt", "sand")]
    assert np.all(np.diff([rule.rolling for rule in rules]) > 0)
    assert [rule.is_unpaved for rule in rules] == [False, True, True, True]
    assert road("surface=asphalt").forward.rule is None
    assert road("highway=track").forward.rule.is_unpaved
    assert not road("highway=track + tracktype=grade3 + surface=asphalt").forward.rule.is_unpaved
    assert access("smoothness=horrible", JEEP) == access("4wd_only=yes", JEEP) == OPEN
    assert access("smoothness=impassable", JEEP) == CLOSED


def test_a_ferry():
    ferry = road("route=ferry + motor_vehicle=yes + duration=00:05")
    assert (ferry.type, ferry.structure, ferry.duration_s) == ("route.ferry", Structure.FERRY, 300)


def test_signs_and_signals():
    def control(text):
        node = TagReader().node(tags_of(text))
        return node.control, node.facing, node.minor_only

    lights = "highway=traffic_signals"
    assert control(f"{lights} + traffic_signals:direction=backward") == ("traffic_signals", -1, 0)
    assert control(f"{lights} + traffic_signals=emergency") == ("", 0, False)
    assert control("highway=stop + stop=minor") == ("stop", 0, True)
    assert control("highway=stop + stop=all") == ("all_way_stop", 0, False)
    assert control("highway=give_way + direction=forward") == ("give_way", 1, False)


CITIES = {
    "AD": (1.52, 42.51), "MC": (7.42, 43.735), "GB": (-2.6, 51.45), "GI": (-5.35, 36.14),
    "AU": (144.96, -37.81), "HK": (114.17, 22.3), "CN": (114.06, 22.6), "TH": (100.5, 13.75),
    "VN": (105.85, 21.03), "US": (-87.6, 41.9), "FJ": (180.05, -16.8), "": (-30.0, 0.0),
}  # fmt: skip


def test_the_country_and_its_side_of_the_road():
    codes, zones = zones_at(*np.array(list(CITIES.values())).T)
    assert [place_of(zones[code]).country for code in codes] == list(CITIES)
    sides = {
        name: road("", zones[code]).left_hand for name, code in zip(CITIES, codes, strict=True)
    }
    assert [name for name in sides if sides[name]] == ["GB", "AU", "HK", "TH", "FJ"]
    assert sides[""] is None
    assert road("driving_side=right", "Europe/London").left_hand is False
    assert all(len(code) == 2 for code in LEFT_HAND)


def test_what_is_not_understood_is_counted_for_every_way():
    reader = TagReader()
    reader.road(tags_of("highway=primary + maxheight=low + maxbogieweight=9"), count=3)
    reader.road(tags_of("highway=primary + hgv:conditional=no @ (full moon)"))
    with pytest.warns(NavsimWarning) as caught:
        reader.warn_of_unused("map")
    for words in ("maxheight=low (3)", "maxbogieweight (3)", "(full moon) (read strictly)"):
        assert words in str(caught[0].message)


WORDS = st.sampled_from([
    "no", "yes", "none", "3.5", "0", "7'", "t", "mph", "@", "(", ")", ";", " AND ", "weight", ">",
    "=", "Mo-Fr", "08:00", "-", "DE:", "rural", ",", ".", "%", "PH", "2020", "\u0663",
])  # fmt: skip
KEYS = st.sampled_from([
    "access", "hgv", "oneway", "maxspeed", "maxweight", "maxheight", "width", "lanes", "surface",
    "incline", "duration", "toll", "barrier", "opening_hours", "maxspeed:type",
])  # fmt: skip


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.tuples(KEYS, st.sampled_from(["", ":hgv", ":forward", ":conditional"])).map("".join),
        st.lists(WORDS, max_size=8).map("".join),
        max_size=5,
    )
)
def test_any_text_gives_a_rule_that_is_no_freer_without_the_time(tags):
    reader = TagReader()
    way = reader.road({**tags, "highway": "primary"}, "Europe/Paris").forward
    assert not way or 0 < way.speed_mps < math.inf
    for rule in filter(None, (way and way.rule, reader.node(tags, "Europe/Paris").rule)):
        assert rule.admits(TRUCK, None) <= rule.admits(TRUCK, parse_period(f"{MONDAY}T08:00"))
