import pytest

from navcore import InputError, LimitError
from navcore.io.yaml_files import parse_yaml
from navcore.knobs import Knob, Settings, knob


class Body(Settings):
    mass_kg: float = knob(1000.0, "kg", "Mass.", gt=0)
    name: str = "car"


class Fleet(Settings):
    body: Body = Body(name="van")
    others: tuple[Body, ...] = ()
    seed: int = 0


def test_yaml_scalars_mean_what_they_look_like():
    fleet = parse_yaml("Seed: 010\nbody: {mass_kg: 1e3, name: no}", "f.yaml", Fleet)
    assert (fleet.seed, fleet.body.mass_kg, fleet.body.name) == (10, 1000, "no")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nbody:\n  mas_kg: 3", "line 3: body.mas_kg: unknown key; did you mean 'mass_kg'"),
        ("others:\n- {}\n- mass_kg: -1", "line 3: others.1.mass_kg: should be greater than 0"),
        ("body:\n  mass_kg: 1,5", "decimal point"),
        ("body:\n  mass_kg: nan", "finite"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is given twice"),
        ("body:\n\tname: x", "not tabs"),
        ("seed: !!python/object:os.system x", "not valid YAML"),
        ("seed: !!int x", "not valid YAML"),
        ("a: &a [*a]", "contains itself"),
        ("- 1", "no 'key: value'"),
    ],
)
def test_yaml_errors_name_the_line_and_key(text, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(text, "f.yaml", Fleet)


def test_yaml_bombs_are_refused():
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    for text in ("\n".join(["a0: &a0 [x]", *levels]), "a: " + "[" * 50 + "]" * 50):
        with pytest.raises(LimitError):
            parse_yaml(text, "f.yaml", Fleet)


def test_dotted_keys_change_a_copy():
    fleet = Fleet(others=[{"name": "a"}])
    changed = fleet.with_values({"body.mass_kg": "5", "others.0.mass_kg": 7})
    assert changed.body == Body(mass_kg=5, name="van")
    assert changed.others == (Body(mass_kg=7, name="a"),)
    for bad in ({"body.mass_kg": 0}, {"body.mass": 1}, {"others.1.name": "b"}, {"seed.x": 1}):
        with pytest.raises(InputError):
            fleet.with_values(bad)
    assert fleet == Fleet(others=[{"name": "a"}])


def test_knobs_describe_themselves():
    assert next(Fleet.knobs()) == Knob("body.mass_kg", "Mass.", "kg", "> 0", 1000.0)


def test_yaml_pasted_from_a_page():
    text = "seed:\u00a03\nbody:\n\u00a0\u00a0name: a\u00a0b\n"
    assert parse_yaml(text, "f.yaml", Fleet) == Fleet(seed=3, body={"name": "a\u00a0b"})
    with pytest.raises(InputError, match="remove the lines that start with ```"):
        parse_yaml("```yaml\nseed: 3\n```\n", "f.yaml", Fleet)
    with pytest.raises(InputError, match="forward slashes"):
        parse_yaml('body: {name: "C:\\maps"}', "f.yaml", Fleet)


def test_only_a_share_may_be_a_percentage():
    class Limits(Settings):
        grade: float | None = knob(None, "", "", ge=-1, le=1)
        noise: float = knob(0.0, "", "In the reading's unit.", le=1000)
        gap_m: float = knob(0.0, "m", "", le=1)
        name: str = knob("", "", "")

    limits = parse_yaml("Grade: -7.3 %\nname: 50%", "f.yaml", Limits)
    assert (limits.grade, limits.name) == (-0.073, "50%")
    for text in ("noise: 5%", "gap_m: 5%", "grade: 150%", "grade: 7,3%"):
        with pytest.raises(InputError, match=text.split(":")[0]):
            parse_yaml(text, "f.yaml", Limits)
