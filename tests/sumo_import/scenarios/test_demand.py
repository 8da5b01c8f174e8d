"""Reading configurations and demand, and what comes of them."""

import csv
import gzip

import numpy as np
import pytest
from lxml import etree

from navcore.errors import InputError, LimitError, collect_warnings
from navcore.io.inputs import confined_to
from navsim import open_episode
from tests.navsim.traffic.town import STEADY, open_town, trips, write_scenario

ROAD = 'from="farm-mill" to="mill-school"'
ROUTE = '<route id="r" edges="farm-mill mill-school"/>'


def departures(episode):
    episode.reset()
    return episode.traffic.departures


@pytest.mark.parametrize(
    ("rate", "times_s"),
    [
        ('begin="10" end="40" period="10"', [10, 20, 30]),
        ('begin="0:00:10" end="0:00:40" vehsPerHour="240"', [10, 25]),
        ('begin="0" end="100" number="4"', [0, 25, 50, 75]),
        ('begin="5" period="7" number="3"', [5, 12, 19]),
        ('begin="5" end="5" number="2"', [5, 5]),
        ('end="50" probability="0"', []),
    ],
)
def test_flows_depart_on_time(tmp_path, rate, times_s):
    found = departures(open_town(tmp_path, f'<flow id="f" {ROAD} {rate}/>'))
    assert [(item.name, item.due_s) for item in found] == [
        (f"f.{number}", time_s) for number, time_s in enumerate(times_s)
    ]


@pytest.mark.parametrize(
    ("rate", "spread"), [('probability="0.5"', 0.71), ('period="exp(0.5)"', 1)]
)
def test_random_flows_have_their_distributions(tmp_path, rate, spread):
    found = departures(open_town(tmp_path, f'{ROUTE}<flow id="f" route="r" end="8000" {rate}/>'))
    gaps_s = np.diff([item.due_s for item in found])
    assert (gaps_s.mean(), gaps_s.std() / gaps_s.mean()) == pytest.approx((2, spread), rel=0.07)


def test_distributions_are_drawn_by_weight_and_may_be_defined_later(tmp_path):
    demand = f"""<flow id="f" type="mix" route="ways" end="2000" period="1"/>{ROUTE}
        <vType id="a" probability="3" speedFactor="normc(1.2,0.5,1.1,1.3)"/><vType id="b"/>
        <vTypeDistribution id="mix" vTypes="a b"/>
        <routeDistribution id="ways"><route refId="r" probability="1"/>
            <route edges="farm-mill" probability="9"/></routeDistribution>"""
    found = departures(open_town(tmp_path, demand))
    assert np.mean([item.type.name == "a" for item in found]) == pytest.approx(0.75, abs=0.04)
    assert np.mean([len(item.itinerary.edges) for item in found]) == pytest.approx(1.1, abs=0.03)
    assert all(1.1 <= item.speed_factor <= 1.3 for item in found if item.type.name == "a")


@pytest.mark.parametrize(
    ("attributes", "lane", "pos_m", "speed_mps"),
    [
        ("", 0, 5.1, 13.89),
        ('departLane="1" departPos="20" departSpeed="3"', 1, 20, 3),
        ('departLane="first" departPos="-142.8" departSpeed="0"', 0, 100, 0),
        ('speedFactor="1.2" departSpeed="desired"', 0, 5.1, 1.2 * 13.89),
        ('speedFactor="1.2" departSpeed="speedLimit"', 0, 5.1, 13.89),
        ('departLane="best" via="market-church" departSpeed="max"', 1, 5.1, 13.89),
    ],
)
def test_departure_attributes(tmp_path, attributes, lane, pos_m, speed_mps):
    goal = "church-summit" if "via" in attributes else "market-mill"
    demand = f'{STEADY}<trip id="a" depart="0" from="west-market" to="{goal}" {attributes}/>'
    trip = trips(open_town(tmp_path, demand))["a"]
    assert trip["depart_lane"] == f"west-market_{lane}"
    assert (trip["depart_pos_m"], trip["depart_speed_mps"]) == pytest.approx((pos_m, speed_mps))


@pytest.mark.parametrize(
    "ends",
    [
        'fromJunction="farm" toJunction="beach"',
        'fromTaz="west" toTaz="south"',
        'fromXY="150,-2" toXY="498,-100"',
    ],
)
def test_trips_between_junctions_zones_and_points(tmp_path, ends):
    zones = """<taz id="west" edges="farm-mill west-market"/>
        <taz id="south"><tazSink id="school-beach" weight="1"/></taz>"""
    episode = open_town(tmp_path, f'<trip id="a" depart="0" {ends}/>', additional=zones)
    episode.run()
    trip = trips(episode)["a"]
    assert (trip["depart_lane"], trip["arrival_lane"]) == ("farm-mill_0", "school-beach_0")


def test_the_times_of_a_lines_stops_count_from_each_departure(tmp_path):
    demand = """<route id="r" edges="farm-mill"><stop edge="farm-mill" endPos="50"
            until="40"/></route>
        <flow id="f" route="r" begin="100" period="200" number="2"/>"""
    assert [item.stops[0].until_s for item in departures(open_town(tmp_path, demand))] == [140, 340]


def test_begin_end_and_duration(tmp_path):
    times = '<time><begin value="1:00:00"/><end value="1:01:00"/></time><step-length value="0.5"/>'
    demand = f'<trip id="early" depart="0" {ROAD}/><flow id="f" {ROAD} period="10"/>'
    stats = open_town(tmp_path, demand, times).run()
    assert (stats["ticks"], stats["end_time_s"], stats["inserted"]) == (120, 3660, 6)
    assert open_town(tmp_path, demand, times, duration_s=15).run()["end_time_s"] == 3615


def test_what_is_not_simulated_is_counted(tmp_path):
    demand = '<person id="p" depart="0"/><person id="q" depart="1"/><container id="c" depart="0"/>'
    with collect_warnings() as warnings:
        open_town(tmp_path, demand, '<lateral-resolution value="0.8"/><fcd-output value="f.xml"/>')
    assert warnings[0].endswith("not simulated: <person> (2), <container>")
    assert warnings[1].endswith("not simulated: lateral-resolution")


BAD_ROUTES = [
    ('<vehicle id="bad" depart="0"><route edges="farm-mill nowhere"/></vehicle>', "'nowhere'"),
    ('<route id="r" edges="nowhere"/><vehicle id="bad" depart="0" route="r"/>', "'nowhere'"),
    ('<trip id="bad" depart="0" from="mill-farm" to="farm-mill"/>', "no route from"),
    (
        '<vehicle id="bad" depart="0"><route edges="farm-mill school-beach"/></vehicle>',
        "connection",
    ),
]


@pytest.mark.parametrize(
    ("demand", "words"),
    [
        *BAD_ROUTES,
        (f'<trip id="bad" depart="soon" {ROAD}/>', "soon"),
        (f'<trip id="bad" depart="0" type="lorry" {ROAD}/>', "'lorry' is not defined"),
        (f'<trip id="bad" depart="0" departSpeed="nan" {ROAD}/>', "departSpeed"),
        (f'<trip id="bad" depart="0" departLane="3" {ROAD}/>', "lane 3"),
        (f'<trip id="bad" depart="0" {ROAD}/>' * 2, "same id"),
        (f'<flow id="bad" {ROAD}/>', "needs a number"),
        ('<vType id="bad" length="-1"/>', "length"),
        (
            f'{ROUTE}<vehicle id="bad" depart="0" route="r"><stop edge="mill-farm"/></vehicle>',
            "stop",
        ),
    ],
)
def test_a_fault_names_the_vehicle_and_the_file(tmp_path, demand, words):
    with pytest.raises(InputError, match=rf"demand\.rou\.xml, line 2.*'bad'.*{words}"):
        open_town(tmp_path, demand).run()


@pytest.mark.parametrize("demand", [demand for demand, _ in BAD_ROUTES])
def test_route_errors_can_be_ignored(tmp_path, demand):
    good = '<trip id="good" depart="0" from="west-market" to="market-mill"/>'
    with collect_warnings() as warnings:
        episode = open_town(tmp_path, demand + good, '<ignore-route-errors value="true"/>')
        stats = episode.run()
    assert trips(episode)["good"]["arrived"]
    assert stats["arrived"] == 1 + stats["teleports"]
    assert len(warnings) == 1


def test_missing_files_loops_and_endless_flows_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"run\.sumocfg.*gone\.xml"):
        open_town(tmp_path, "", '<additional-files value="gone.xml"/>')
    with pytest.raises(InputError, match="includes itself"):
        open_town(tmp_path, '<include href="demand.rou.xml"/>')
    with pytest.raises(LimitError, match="vehicles"):
        open_town(tmp_path, f'<flow id="f" {ROAD} period="1e-6"/>').run()
    (tmp_path / "inner").mkdir()
    path = write_scenario(tmp_path / "inner", '<include href="../demand.rou.xml"/>')
    with confined_to(tmp_path / "inner"), pytest.raises(InputError, match="outside the bundle"):
        open_episode(path)


def test_files_as_other_tools_save_them(tmp_path):
    demand = f'<flow id="f" {ROAD} end="30" period="5"/>'
    expected = open_town(tmp_path, demand).run()["hash"]
    (tmp_path / "my routes").mkdir()
    (tmp_path / "my routes" / "a.xml.gz").write_bytes(
        gzip.compress(f"<routes>{demand}</routes>".encode())
    )
    options = '<n v="town.net.xml"/>\r\n<r value="my%20routes\\a.xml.gz, "/>'
    (tmp_path / "other.sumocfg").write_text(
        f"<sumoConfiguration>{options}</sumoConfiguration>", "utf-16"
    )
    assert open_episode(tmp_path / "other.sumocfg").run()["hash"] == expected


def test_reports(tmp_path):
    episode = open_town(tmp_path, f'<flow id="&lt;é&amp;" {ROAD} end="30" period="10"/>')
    stats = episode.run()
    episode.write_report("tripinfo", tmp_path / "trips.xml")
    episode.write_report("edges", tmp_path / "edges.csv")
    infos = etree.parse(tmp_path / "trips.xml").findall("tripinfo")
    assert [info.get("id") for info in infos] == ["<é&.0", "<é&.1", "<é&.2"]
    assert np.mean([float(info.get("duration")) for info in infos]) == stats["mean_duration_s"]
    with (tmp_path / "edges.csv").open() as file:
        edges = {row["edge"]: row for row in csv.DictReader(file)}
    assert (edges["mill-school"]["entered"], edges["mill-farm"]["entered"]) == ("3", "0")
    assert sum(float(row["energy_kj"]) for row in edges.values()) == pytest.approx(
        stats["energy_kj"]
    )
