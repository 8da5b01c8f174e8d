"""What a file holds and the reader has not looked at is named, and nothing else is."""

import csv
import json
import random

import pytest
from lxml import etree

from navcore.errors import InputError, collect_warnings
from navsim.loading import open_episode
from openscenario import read_distribution
from tests.openscenario.writing import (
    after,
    at,
    change_lane,
    condition,
    event,
    follow,
    parameters,
    save,
    scenario,
    speed,
    teleport,
    vehicle,
    world,
)
from tests.roadnet.opendrive.maps import X

ONE = {"A": at(0, 10)}
PERFORMANCE = {"maxSpeed": 9, "maxAcceleration": 3, "maxDeceleration": 3}
LOCATIONS = X.CatalogLocations(X.VehicleCatalog(X.Directory(path="catalogs")))


@pytest.fixture
def unused(tmp_path):
    """The warnings of loading a scenario, without the folder."""

    def load(text, **options):
        with collect_warnings() as warnings:
            open_episode(save(tmp_path, text), **options)
        return [each.removeprefix(f"{tmp_path}/") for each in warnings]

    return load


def with_car(*children):
    return scenario(ONE, entities={"A": vehicle(*children)})


def test_a_misspelt_attribute_and_an_unknown_element_share_one_warning(unused):
    text = scenario(
        ONE, event(1, change_lane(1, targetLaneOfset=1)), entities={"A": vehicle(X.Sail(area=3))}
    )
    assert unused(text) == ["test.xosc: not used: <Sail>; targetLaneOfset of <LaneChangeAction>"]


def test_an_unknown_attribute_is_named_on_any_element(unused):
    line = X.Polyline(X.Vertex(world(0, 0), time=0), X.Vertex(world(9, 0), time=1))
    story = event(condition(after(1)), change_lane(1), speed(3, "linear", "time", 2), follow(line))
    text = scenario(ONE, story, head=parameters(p=1) + LOCATIONS)
    assert unused(text) == []
    count = sum(1 for _ in etree.fromstring(text).iter())
    for index in random.Random(0).sample(range(count), 25):
        root = etree.fromstring(text)
        element = list(root.iter())[index]
        element.set("novel", "1")
        expected = [f"test.xosc: not used: novel of <{element.tag}>"]
        if element.tag not in ("FileHeader", "None"):  # metadata; refused unless it is empty
            assert unused(etree.tostring(root, encoding="unicode")) == expected


def test_an_attribute_of_the_standard_that_is_not_applied_is_named(unused):
    text = with_car(X.Performance(**PERFORMANCE, maxAccelerationRate=1))
    assert unused(text) == ["test.xosc: not used: maxAccelerationRate of <Performance>"]


def test_a_second_element_where_one_is_read_is_named(unused):
    text = with_car(X.Performance(**PERFORMANCE) * 2)
    assert unused(text) == ["test.xosc: not used: a further <Performance> of <Vehicle>"]


@pytest.mark.parametrize(("pitch", "count"), [("0.0e+00", 0), (0.2, 1)])
def test_a_pitch_is_named_unless_it_is_level(unused, pitch, count):
    text = scenario({"A": teleport(world(5, -2, p=pitch))})
    assert unused(text) == ["test.xosc: not used: p of <WorldPosition>"] * count


def test_axles_are_named_only_where_a_plant_could_have_used_them(unused):
    text = with_car(X.Axles(X.FrontAxle(positionX=3)))
    assert unused(text) == []
    assert unused(text, plant="kinematic") == ["test.xosc: not used: <Axles>"]


@pytest.mark.parametrize(("active", "count"), [(False, 0), (True, 1)])
def test_an_override_that_is_not_applied_is_named_if_it_is_active(unused, active, count):
    controls = X.Throttle(value=0, active=False) + X.Clutch(value=1, active=active)
    action = X.PrivateAction(X.ControllerAction(X.OverrideControllerValueAction(controls)))
    assert unused(scenario(ONE, event(1, action))) == ["test.xosc: not used: <Clutch>"] * count


def test_only_the_catalog_entries_in_use_are_checked(unused, tmp_path):
    entries = vehicle(X.Sail(area=3), name="used", mas=900), vehicle(X.Oar(), name="other", x=1)
    (tmp_path / "catalogs").mkdir()
    (tmp_path / "catalogs/c.xosc").write_text(X.OpenSCENARIO(X.Catalog(*entries, name="c")))
    used = X.CatalogReference(catalogName="c", entryName="used")
    text = scenario(ONE, head=LOCATIONS, entities={"A": used, "B": used})
    assert unused(text) == ["catalogs/c.xosc: not used: mas of <Vehicle>; <Sail>"]


def test_a_distribution_names_an_attribute_and_refuses_an_element(tmp_path):
    save(tmp_path, scenario(ONE, head=parameters(p=1)))
    draw = X.UniformDistribution(X.Range(lowerLimit=0, upperLimit=1))
    runs = X.Stochastic(
        X.StochasticDistribution(draw, parameterName="p"), numberOfTestRuns=2, seed=1
    )
    path = tmp_path / "runs.xosc"
    text = X.ParameterValueDistribution(X.ScenarioFile(filepath="test.xosc"), runs)
    path.write_text(X.OpenSCENARIO(X.FileHeader(author=""), text, X.Sweep()))
    with collect_warnings() as warnings:
        read_distribution(path)
    assert warnings == [f"{path}: not used: <Sweep>; seed of <Stochastic>"]
    path.write_text(X.OpenSCENARIO(text.replace("<Range", "<Skew by='2'/><Range")))
    with pytest.raises(InputError, match="<Skew>: is not supported inside <UniformDistribution>"):
        read_distribution(path)


@pytest.mark.parametrize("every", [16, pytest.param(1, marks=pytest.mark.validate)])
def test_real_scenarios_leave_only_these_unused(shared_data, every):
    folder, named = shared_data / "openscenario", set()
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        for case in list(csv.DictReader(file))[::every]:
            values = json.loads(case["parameter_overrides"] or "{}")
            with collect_warnings() as warnings:
                open_episode(folder / case["scenario"], values=values)
            for listed in (each.partition("not used: ")[2] for each in warnings):
                named.update(part.split(" of ")[-1].split(" (")[0] for part in listed.split("; "))
    # Steering by a controller, pitch, wind and air, and speed limit signs.
    known = {"<ActivateControllerAction>", "<WorldPosition>", "<Weather>", "<Wind>"}
    known |= {"<signal>", ""}
    assert named == known if every == 1 else named <= known
