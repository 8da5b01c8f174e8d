"""Co-simulation runs a scenario as SUMO alone does, whatever its options."""

import re
import shutil
import subprocess

import pytest
from lxml import etree

from navcore.errors import InputError, collect_warnings
from navcore.io.inputs import confined_to, track_inputs
from navsim import open_episode
from navsim.traffic.options import TrafficOptions
from plant.environment import EnvironmentKeys
from tests.navsim.traffic.town import STEADY, program, trips, write_scenario
from tests.sumo_import.scenarios.test_cosim import VAN, sumo_command

pytestmark = pytest.mark.usefixtures("sumo_home")

XSD = "{http://www.w3.org/2001/XMLSchema}"
FLOW = '<flow id="f:1" from="farm-mill" to="school-harbour" end="40" period="8" {}/>'
NORTH = '<trip id="a" depart="0" from="farm-mill" to="market-church"/>'
RED = program("market", ("r" * 14, 'duration="200"'), ("G" * 14, 'duration="50"'))
SLOW = '<vType id="t" sigma="0" speedTable="0 30" maxAccelProfile="0.2 0.2" imgFile="car.png"/>'
WAY = '<route id="r" edges="farm-mill mill-school school-harbour"/>'
CALIBRATOR = f"""{WAY}<calibrator id="c" edge="farm-mill" pos="10">
    <flow begin="20" end="80" route="r" vehsPerHour="360" speed="10"/></calibrator>"""
CRASH = f"""<vType id="t" tau="0.1" decel="0.5" emergencyDecel="0.5" apparentDecel="9"/>{WAY}
    <vehicle id="a" depart="0" route="r" departPos="60">
    <stop lane="farm-mill_0" endPos="70" duration="60"/></vehicle>
    <vehicle id="b" type="t" depart="5" route="r" departSpeed="13" insertionChecks="none"/>"""
CASES = {
    "an attribute that ends in file": (SLOW + FLOW.format('type="t"'), {}, None),
    "mesoscopic": (FLOW.format(""), {"mesosim": "true"}, None),
    "ballistic": (FLOW.format(""), {"step-method.ballistic": "true"}, None),
    "sublanes": (FLOW.format(""), {"lateral-resolution": 0.8, "step-length": 0.5}, None),
    "no internal lanes": (FLOW.format(""), {"no-internal-links": "true"}, None),
    "random streams": (FLOW.format(""), {"thread-rngs": 3, "srand": 4}, None),
    "a value with a colon": (FLOW.format(""), {"scale": 2, "scale-suffix": ":copy/"}, None),
    "a calibrator": ("", {"e": 200}, CALIBRATOR),
    "a teleport": (NORTH, {"time-to-teleport": 20}, RED),
    "a removal": (NORTH, {"time-to-teleport": 20, "time-to-teleport.remove": "true"}, RED),
    "too many teleports": (NORTH, {"time-to-teleport": 20, "max-num-teleports": 0}, RED),
    "a vaporizer": (FLOW.format(""), {}, '<vaporizer id="mill-school" begin="0" end="40"/>'),
    "a collision": (CRASH, {"collision.action": "remove"}, None),
    "an early end": (f'{WAY}<flow id="f" route="r" number="2" end="9" arrivalEdge="1"/>', {}, None),
}


def written(options):
    return "".join(f'<{name} value="{value}"/>' for name, value in options.items())


@pytest.mark.parametrize("case", CASES)
def test_the_trips_are_those_of_sumo_alone(sumo_home, tmp_path, case):
    demand, options, additional = CASES[case]
    path = write_scenario(tmp_path, demand, written(options), additional)
    outputs = "--tripinfo-output", "trips.xml", "--statistic-output", "all.xml", "-W"
    subprocess.run(sumo_command(sumo_home, path, *outputs), cwd=tmp_path, check=True)
    with collect_warnings() as warnings, open_episode(path, loader="cosim") as episode:
        stats, ours = episode.run(), trips(episode)
    theirs = {trip.get("id"): trip for trip in etree.parse(tmp_path / "trips.xml").getroot()}
    arrived = {name: trip for name, trip in theirs.items() if not trip.get("vaporized")}
    totals = etree.parse(tmp_path / "all.xml")
    assert stats["inserted"] == int(totals.find("vehicles").get("inserted")) > 0
    assert stats["teleports"] == int(totals.find("teleports").get("total"))
    assert (stats["arrived"], stats["dropped"]) == (len(arrived), len(theirs) - len(arrived))
    assert (stats["red_light_violations"], warnings) == (0, [])
    for name, trip in arrived.items():
        assert ours[name]["duration_s"] == float(trip.get("duration"))
        if case not in ("a teleport", "no internal lanes"):
            length_m = float(trip.get("routeLength"))
            assert ours[name]["route_length_m"] == pytest.approx(length_m, rel=0.03)


def test_every_option_that_names_a_file_has_its_role(sumo_home):
    from sumo_import.cosim.connection.sumo_options import Role, sumo_options

    known = sumo_options(None)
    schema = etree.parse(sumo_home / "data/xsd/types/sumoConfigurationType.xsd")
    kinds = {each.get("name"): each.get("type") for each in schema.iter(f"{XSD}element")}
    files = [name for name, kind in kinds.items() if kind == "fileOptionType"]
    files += [n for n, kind in kinds.items() if kind == "strOptionType" and n.endswith("file")]
    assert len(files) > 50
    assert not [name for name in files if known[name].role in (Role.VALUE, Role.UNKNOWN_FILE)]
    template = subprocess.check_output([sumo_home / "bin/sumo", "--save-template", "stdout"])
    for option in etree.fromstring(template).iterfind("*/*"):
        if known[option.tag].role == Role.OUTPUT:
            assert re.search("Save|[Ww]rite|Record|output|states", option.get("help")), option.tag
            assert not re.search("^(Load|Init|Restrict)", option.get("help")), option.tag


def test_every_attribute_that_names_a_file_is_seen_to(sumo_home):
    from sumo_import.cosim.connection.staging import _NAMES_FILE

    names = {
        attribute.get("name") or ""
        for file in ("additional_file", "net_file", "types/route", "types/base")
        for attribute in etree.parse(sumo_home / f"data/xsd/{file}.xsd").iter(f"{XSD}attribute")
    }
    handled = {"file", "output", "href", "edgesFile", "imgFile", "osgFile"}
    assert set(filter(_NAMES_FILE.fullmatch, names)) == handled


def test_lists_of_edges_and_emission_tables_are_inputs(sumo_home, tmp_path):
    (tmp_path / "edges.txt").write_text("edge:mill-school\n")
    (tmp_path / "tables").mkdir()
    for table in (sumo_home / "data/emissions/PHEMlight").glob("PC_G_EU4*"):
        shutil.copy(table, tmp_path / "tables" / table.name.replace("EU4", "EU5"))
    options = {"fcd-output": "fcd.xml", "fcd-output.filter-edges.input-file": "edges.txt"}
    options |= {"phemlight-path": "tables", "device.emissions.probability": 1}
    demand = '<vType id="t" emissionClass="PHEMlight/PC_G_EU5"/>' + FLOW.format('type="t"')
    means = '<edgeData id="d" file="means.xml" edgesFile="edges.txt"/>'
    path = write_scenario(tmp_path, demand, written(options), means)
    with track_inputs() as files:
        episode = open_episode(path, loader="cosim", values={"sumo.outputs": f"{tmp_path}/out"})
    with episode:
        assert episode.run()["arrived"] == 5
    assert {"edges.txt", "PC_G_EU5.csv"} <= {file.name for file in files.values()}
    lanes = {each.get("lane") for each in etree.parse(tmp_path / "out/fcd.xml").iter("vehicle")}
    edges = {each.get("id") for each in etree.parse(tmp_path / "out/means.xml").iter("edge")}
    assert {lane[:-2] for lane in lanes if lane[0] != ":"} == edges == {"mill-school"}


def test_a_saved_state_is_run_on(sumo_home, tmp_path):
    saving = {"save-state.times": 20, "save-state.files": "at20.xml"}
    path = write_scenario(tmp_path, STEADY + FLOW.format(""), written(saving))
    with open_episode(path, loader="cosim", values={"sumo.outputs": f"{tmp_path}/out"}) as episode:
        whole = episode.run()
    loading = {"load-state": "out/at20.xml", "begin": 20}
    path = write_scenario(tmp_path, STEADY + FLOW.format(""), written(loading))
    with open_episode(path, loader="cosim") as episode:
        rest = episode.run()
    assert (rest["arrived"], rest["end_time_s"]) == (5, whole["end_time_s"])


def test_what_is_left_out_is_named(tmp_path):
    options = {"random": "true", "threads": 1, "routing-threads": 4, "output-prefix": "TIME"}
    path = write_scenario(tmp_path, "", written(options))
    with collect_warnings() as warnings:
        open_episode(path, loader="cosim", values={"sumo.outputs": f"{tmp_path}/out"}).close()
    assert [warning.rpartition(": ")[2] for warning in warnings] == [
        "random, device.rerouting.threads",
        "output-prefix",
    ]


def test_files_from_elsewhere_cannot_name_other_inputs_outside(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "edges.txt").write_text("edge:mill-school\n")
    for options in (
        {"fcd-output.filter-edges.input-file": "../edges.txt"},
        {"phemlight-path": ".."},
    ):
        path = write_scenario(inner, "", written(options))
        with confined_to(inner), pytest.raises(InputError, match="outside the bundle"):
            open_episode(path, loader="cosim")


def test_every_knob_of_the_traffic_reaches_sumo_or_is_refused(tmp_path):
    path = write_scenario(tmp_path, "")

    def staged(**values):
        with open_episode(path, loader="cosim", values=values) as episode:
            episode.reset()
            return episode._staged.config_path.read_text()

    ours = {"fleet", "flat", "vehicles", *EnvironmentKeys.model_fields}
    knobs = {k.key: k.default for k in TrafficOptions.knobs() if k.key.split(".")[0] not in ours}
    assert knobs.pop("rerouting.trip_share") == 1
    with pytest.raises(InputError, match=r"set rerouting\.share instead"):
        staged(**{"rerouting.trip_share": 0.5})
    plain = staged().count("value=")
    values = {k: not v if isinstance(v, bool) else abs(v) + 1 for k, v in knobs.items()}
    assert staged(**values).count("value=") == plain + len(values) + 1  # the memory takes two


def test_a_fleet_needs_lanes(tmp_path):
    (tmp_path / "fleet.yaml").write_text(VAN)
    path = write_scenario(tmp_path, "", written({"mesosim": "true"}))
    with pytest.raises(InputError, match="cannot drive among the vehicles of <mesosim>"):
        open_episode(path, loader="cosim", values={"fleet": "fleet.yaml"}).run()


def test_a_sumo_that_is_too_old_is_refused(tmp_path, monkeypatch):
    from sumo_import.cosim.connection import session

    for name in ("SUMO 1.15.0", "SUMO v1_20_0+0123-abc"):
        session.check_version(name)
    with pytest.raises(InputError, match=r"SUMO 1\.8\.0 is too old.*1\.15 or later"):
        session.check_version("SUMO 1.8.0")
    monkeypatch.setattr(session, "OLDEST_VERSION", (9, 0))
    with pytest.raises(InputError, match=r"SUMO 1\.\d+\.\d+ is too old"):
        open_episode(write_scenario(tmp_path, ""), loader="cosim").run()
