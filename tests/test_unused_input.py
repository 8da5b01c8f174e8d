"""Every reader names what it does not use, without having that name in any list."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from navcore import InputError, NavsimWarning
from navcore.errors import collect_warnings
from navcore.io.yaml_files import read_yaml
from navsim import open_episode
from navsim.crowd.setup.coefficient_net import read_net
from navsim.logs.reading import read_trace
from navsim.maps.opening import open_map
from navsim.studies.plan import read_plan
from plant.tyres.tir import read_tir
from plant.vehicle import load_vehicle
from roadnet.osm.reader import read_osm
from service.cli.commands.vehicles.tyre import tyre
from service.live.options import ControlOptions
from sumo_import.config import read_config
from sumo_import.demand.reader import read_demand
from sumo_import.network.reader import read_network
from terrain import Terrain, read_areas, read_surface
from terrain.raster.writer import write_terrain
from terrain.surfaces.landcover import read_classes
from tests.navsim.traffic.town import TOWN, open_town
from tests.roadnet.towns import osm_text

EXAMPLES = TOWN.parent
TIR = (EXAMPLES / "tyre.tir").read_text()
NET = (TOWN / "town.net.xml").read_text()
GPX = (
    '<gpx version="1.1" creator="a watch" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>'
    + "".join(
        f'<trkpt lat="45.000{n}" lon="9" ATTRIBUTE><ele>400</ele><time>2025-03-01T08:00:0{n}Z'
        "</time><extensions><hr>90</hr>ELEMENT</extensions></trkpt>"
        for n in range(9)
    )
    + "</trkseg></trk></gpx>"
)
DEMAND = """<routes><vTypeDistribution id="mix"><vType id="a" accel="2" color="red" VTYPE>
<carFollowing-Krauss sigma="0" MODEL/><param key="has.battery.device" value="true"/>VTYPE_PARAM
</vType></vTypeDistribution><vType id="b" refId="a" accel="1"/>
<interval begin="0" end="9"><flow id="f" type="later" from="farm-mill" to="mill-school" number="1"
FLOW/></interval><vehicle id="v" type="b" depart="0" VEHICLE><route edges="farm-mill" ROUTE/>
<stop edge="farm-mill" duration="5" STOP/>CHILD</vehicle><vType id="later"/>TOP</routes>"""
DEMAND_SLOTS = {
    "VTYPE_PARAM": '<param key="zorp" value="1"/>',
    **dict.fromkeys(("VTYPE", "MODEL", "FLOW", "VEHICLE", "ROUTE", "STOP"), 'zorp="1"'),
    "CHILD": '<param key="zorp" value="1"/>',
    "TOP": "<zorp/>",
}
NET_TAGS = (
    "net", "location", "edge", "lane", "junction", "request", "connection", "tlLogic", "phase",
)  # fmt: skip
TEE = "A B C\n  D"


def flat():
    return Terrain.from_array(np.zeros((9, 9)), 10.0, (500_000, 5_100_000), crs="EPSG:32633")


def filled(template, slot, slots):
    """The sample with nothing in its slots, and with the unknown name in one of them."""
    pattern = re.compile("|".join(slots))
    return pattern.sub("", template), pattern.sub(lambda m: slots[slot] * (m[0] == slot), template)


def table(header, *rows):
    plain = "\n".join([header, *rows])
    return plain, "\n".join([f"{header},zorp", *(f"{row},1" for row in rows)])


def inserted(text, after, addition):
    assert after in text
    return text, text.replace(after, after + addition, 1)


def geojson(**properties):
    point = {"type": "Point", "coordinates": [500_040, 5_100_040]}
    own = {"Name": "pond", "fill": "#00f", "radius_m": 9, "empty": None, **properties}
    feature = {"type": "Feature", "geometry": point}
    return tuple(json.dumps({**feature, "properties": own | more}) for more in ({}, {"zorp": 1}))


def osm(where):
    def text(way=(), node=(), restriction=()):
        ways = {
            "AB": {"lit": "yes", "maxspeed": "30", **dict(way)},
            "BC": {},
            "BD": {},
        }
        nodes = {"C": {"barrier": "gate", "access": "yes", **dict(node)}}
        rule = {"restriction": "no_right_turn", **dict(restriction)}
        return osm_text(TEE, ways, nodes, [({"from": 1, "via": "B", "to": 3}, rule)])

    return text(), text(**{where: {"zorp": "1"}})


def signal_program(slot):
    (signal, *_) = read_network(TOWN / "town.net.xml").signals
    text = f"""<additional><tlLogic id="{signal.id}" programID="p" type="actuated" LOGIC>
    <phase state="{signal.program.phases[0].state}" duration="9" minDur="5" PHASE/>
    <param key="max-gap" value="2"/>CHILD PARAM</tlLogic></additional>"""
    slots = dict.fromkeys(("LOGIC", "PHASE"), 'zorp="1"')
    return filled(text, slot, slots | {"CHILD": "<zorp/>", "PARAM": DEMAND_SLOTS["CHILD"]})


def on_map(field):
    def read(path):
        write_terrain(flat(), path.with_name("flat.tif"))
        open_map(path.with_name("flat.tif"), **{field: [str(path)]})

    return read


def as_obstacles(path):
    write_terrain(flat(), path.with_name("flat.tif"))
    trip = "{from: [500010, 5100010], to: [500080, 5100010]}"
    path.with_name("e.yaml").write_text(
        f"terrain: flat.tif\nobstacles: [{{file: {path.name}}}]\n"
        f"fleet: [{{vehicle: sedan, trips: [{trip}]}}]"
    )
    open_episode(path.with_name("e.yaml"))


def as_scenario(path):
    shutil.copy(TOWN / "town.net.xml", path.parent)
    path.with_name("r.xml").write_text('<routes><trip id="t" depart="0" via="farm-mill"/></routes>')
    open_episode(path, dt_s=0.5)


def as_demand(path):
    read_demand(read_network(TOWN / "town.net.xml"), [path])


CONFIG = """<configuration><net-file value="town.net.xml"/><r value="r.xml"/><scale value="2"/>
<step-length value="1"/><default.speeddev value="0"/><default.departlane value="free"/>
<fcd-output value="f.xml"/></configuration>"""
GPX_SLOTS = {"ATTRIBUTE": 'zorp="1"', "ELEMENT": "<zorp>1</zorp>"}
SAMPLES = {
    "cycle": ("t.csv", table("time_s,speed_mps,grade,note", "0,0,0,go", "1,1,0,"), read_trace),
    **{f"GPX {slot}": ("t.gpx", filled(GPX, slot, GPX_SLOTS), read_trace) for slot in GPX_SLOTS},
    "land cover": ("t.csv", table("class,name,mu", "1,mud,0.3"), read_classes),
    "tyre points": (
        "t.csv",
        table("Fz_N,kappa,alpha_rad,Fx_N", "4000,0,0,0"),
        lambda path: tyre(str(EXAMPLES / "tyre.tir"), str(path)),
    ),
    "tyre": ("t.tir", inserted(TIR, "[LATERAL_COEFFICIENTS]\n", "ZORP = 1\n"), read_tir),
    "areas": ("a.geojson", geojson(), lambda path: read_areas(path, flat().grid)),
    "no-go": ("a.geojson", geojson(), on_map("no_go")),
    "surface": ("a.geojson", geojson(mu=0.3), lambda path: read_surface(flat(), areas=path)),
    "surface of a map": ("a.geojson", geojson(grip=0.3), on_map("surfaces")),
    "obstacles": ("a.geojson", geojson(from_s=5), as_obstacles),
    **{f"OSM {kind}": ("m.osm", osm(kind), read_osm) for kind in ("way", "node", "restriction")},
    **{
        f"network <{tag}>": ("n.net.xml", inserted(NET, f"<{tag} ", 'zorp="1" '), read_network)
        for tag in NET_TAGS
    },
    "network element": ("n.net.xml", inserted(NET, "</edge>", "<zorp/>"), read_network),
    **{
        f"program {slot}": (
            "p.add.xml",
            signal_program(slot),
            lambda path: read_network(TOWN / "town.net.xml", [path]),
        )
        for slot in ("LOGIC", "PHASE", "CHILD", "PARAM")
    },
    **{
        f"demand {slot}": ("d.rou.xml", filled(DEMAND, slot, DEMAND_SLOTS), as_demand)
        for slot in DEMAND_SLOTS
    },
    "sumocfg": ("s.sumocfg", inserted(CONFIG, "<configuration>", '<zorp v="1"/>'), as_scenario),
}


def said(path, text, read):
    path.write_text(text, encoding="utf-8")
    with collect_warnings() as warnings:
        read(path)
    return warnings


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_unknown_name_is_named_and_nothing_else(tmp_path, sample):
    name, (plain, extended), read = SAMPLES[sample]
    assert said(tmp_path / name, plain, read) == []
    (warning,) = said(tmp_path / name, extended, read)
    source, _, listed = warning.split("; ")[0].split(": ")
    assert Path(source).name == name
    assert re.fullmatch(r"<?zorp>?( \(9\))?( of <[\w-]+>)?", listed, re.IGNORECASE)


def as_fleet(path):
    open_town(path.parent, "", values={"fleet": path.name})


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("extends: sedan\nzorp: 1", load_vehicle),
        ("extends: sedan\ntyres: {zorp: 1}", load_vehicle),
        ("terrain: t.tif\nfleet: [{vehicle: sedan, zorp: 1}]", open_episode),
        ("fleet: [{vehicle: sedan, zorp: 1}]", as_fleet),
        ("zorp: 1", read_plan),
        ("zorp: 1", read_net),
        ("sensors: {zorp: 1}", lambda path: read_yaml(path, ControlOptions)),
    ],
)
def test_yaml_refuses_an_unknown_key(tmp_path, text, read):
    with pytest.raises(InputError, match=r"f\.yaml, line \d: .*zorp: unknown key"):
        said(tmp_path / "f.yaml", text, read)


def test_a_tag_that_counts_elsewhere_is_named_where_it_does_not(tmp_path):
    ways = {"ABC": {"width": "4"}, "BD": {"duration": "5"}, "CD": {"duration": "9"}}
    nodes = {"B": {"highway": "stop", "width": "2"}, "C": {"barrier": "arch", "surface": "mud"}}
    (warning,) = said(tmp_path / "m.osm", osm_text(TEE, ways, nodes), read_osm)
    named = set(warning.partition("tags not used: ")[2].split("; "))
    assert named == {"duration (2) of <way>", "width of <stop>", "surface of <barrier>"}


def test_a_signal_program_is_loaded_from_an_included_file_too(tmp_path):
    program = signal_program("LOGIC")[0]
    (tmp_path / "inner.xml").write_text(program)
    assert said(tmp_path / "a.xml", program, as_demand) == []
    assert said(tmp_path / "a.xml", '<a><include href="inner.xml"/></a>', as_demand) == []
    (signal, *_) = read_network(TOWN / "town.net.xml", [tmp_path / "a.xml"]).signals
    assert signal.program.id == "p"


def test_real_files_give_one_short_warning_each_at_most(shared_data):
    with collect_warnings() as warnings:
        for path in shared_data.glob("vehicles/tyres/*.tir"):
            read_tir(path)
        read_trace(shared_data / "vehicles/bmw_i3/TripA01.csv")
        read_osm(shared_data / "terrain/andorra.osm.pbf")
        for name in ("bologna_pasubio", "ingolstadt7", "dublin_m50_lefthand"):
            config = read_config(shared_data / "sumo" / name / "run.sumocfg")
            graph = read_network(config.network, config.additional_files)
            read_demand(graph, [*config.additional_files, *config.route_files], config=config)
    sources, _, texts = zip(*(warning.partition(": ") for warning in warnings), strict=True)
    assert len(set(sources)) == len(sources)
    assert max(map(len, texts)) < 240
    assert "lanes:left (5)" in "".join(texts)


def test_options_that_a_trace_has_no_use_for_are_named(tmp_path):
    (tmp_path / "level.csv").write_text("time_s,speed_mps\n0,0\n1,1\n")
    with pytest.warns(NavsimWarning, match="no use for the options: grade_unit"):
        read_trace(tmp_path / "level.csv", grade_unit="percent", speed_column="speed_mps")
    point = '<trkpt lat="48.000{0}" lon="11"><time>2024-05-31T14:30:0{0}Z</time></trkpt>'
    points = "".join(map(point.format, range(9)))
    (tmp_path / "trip.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    with collect_warnings() as warnings:
        read_trace(tmp_path / "trip.gpx", height_unit="ft")
    assert f"{tmp_path / 'trip.gpx'}: has no use for the options: height_unit" in warnings
