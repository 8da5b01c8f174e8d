import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence

from navcore.errors import InputError, LimitError, NavsimError, NavsimWarning
from navsim import render
from navsim.pictures.layers import RUN_COLOURS
from tests.navsim.pictures.parade import EAST, NORTH, Parade, ramp, record

WINDOW = (EAST, NORTH, EAST + 300, NORTH + 100)
MAP_LEFT_PX, MAP_WIDTH_PX = 95, 710


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A run at 10 m/s and one at 5 m/s."""
    folder = tmp_path_factory.mktemp("pair")
    return [
        record(Parade("a", terrain=ramp(), speed_mps=speed), folder / f"at{speed}.navrec")
        for speed in (10, 5)
    ]


def front_m(image, run):
    """How far east of the window's edge a run's colour reaches on the map."""
    pixels = np.asarray(image.convert("RGB"), float)[70:300, : MAP_LEFT_PX + MAP_WIDTH_PX]
    coloured = abs(pixels / 255 - to_rgb(RUN_COLOURS[run])).max(axis=-1) < 0.1
    return (np.flatnonzero(coloured.any(axis=0))[-1] - MAP_LEFT_PX) * 300 / MAP_WIDTH_PX


def test_a_png_shows_each_run_where_it_was_at_that_time(pair, tmp_path):
    made = render(pair, tmp_path / "both.png", window=WINDOW, end_s=12.3)
    with Image.open(made.path) as image:
        assert image.size == (900, made.height_px)
        nose_m = 1.4 + 4.5 / 2
        assert front_m(image, 0) == pytest.approx(20 + 123 + nose_m, abs=1.5)
        assert front_m(image, 1) == pytest.approx(20 + 61.5 + nose_m, abs=1.5)


def test_a_gif_moves_all_runs_on_one_clock(pair, tmp_path):
    made = render(pair, tmp_path / "both.GIF", window=WINDOW, pace=10, fps=2)
    with Image.open(made.path) as image:
        frames = [frame.copy() for frame in ImageSequence.Iterator(image)]
    assert [frame.info["duration"] for frame in frames] == [500] * 4 + [1000]
    assert np.diff([front_m(frame, 0) for frame in frames[1:]]) == pytest.approx([50] * 3, abs=1.5)
    assert np.diff([front_m(frame, 1) for frame in frames[1:]]) == pytest.approx([25] * 3, abs=1.5)


def test_a_followed_vehicle_stays_in_the_middle(pair, tmp_path):
    for end_s in (3, 17):
        made = render(pair, tmp_path / "a.png", follow="a", span_m=300, end_s=end_s)
        with Image.open(made.path) as image:
            assert front_m(image, 0) == pytest.approx(150 + 4.5 / 2, abs=1.5)


def test_runs_at_other_times_can_be_aligned(pair, tmp_path):
    late = record(Parade(terrain=ramp(), begin_s=3600), tmp_path / "late.navrec")
    with pytest.warns(NavsimWarning, match="--align start"):
        assert render([pair[0], late], tmp_path / "a.png").end_s == 3620
    assert render([pair[0], late], tmp_path / "a.png", align="start").end_s == 20


@pytest.mark.parametrize("suffix", [".png", ".gif"])
@pytest.mark.parametrize(
    "changes",
    [{"names": ()}, {"duration_s": 0}, {"names": [r"$\frac$", "_<b>\n\x1b", "車" * 300]}],
    ids=["nobody", "one frame", "odd names"],
)
@pytest.mark.filterwarnings("error", "ignore:the picture's font lacks")
def test_unusual_recordings_are_drawn(tmp_path, changes, suffix):
    path = record(Parade(**changes), tmp_path / r"_$\x$.navrec")
    made = render(path, tmp_path / f"out{suffix}", width_px=400, fps=0.5, pace=10)
    with Image.open(made.path) as image:
        assert image.size == (400, made.height_px)


def test_what_a_failed_run_recorded_is_drawn(tmp_path):
    with pytest.raises(NavsimError, match="axle"):
        record(Parade(fails_at=52), tmp_path / "cut.navrec")
    assert render(tmp_path / "cut.navrec", tmp_path / "cut.png").end_s == 5


@pytest.mark.parametrize(
    ("out", "changes", "message"),
    [
        ("a.jpg", {}, "use .png, .gif"),
        ("a.png", {"start_s": 50}, "choose times from 0 to 20 s"),
        ("a.png", {"start_s": 5, "end_s": 2}, "swap them"),
        ("a.png", {"follow": "ab"}, "did you mean 'a'"),
        ("a.png", {"window": (5, 5, 1, 9)}, "the window is empty"),
        ("a.png", {"window": (5, 5, 9, 9)}, "nothing of the runs"),
        ("a.png", {"labels": ["one"]}, "give one for each"),
    ],
)
def test_bad_requests_are_refused_and_leave_no_file(pair, tmp_path, out, changes, message):
    with pytest.raises(InputError, match=message):
        render(pair, tmp_path / out, **changes)
    assert not list(tmp_path.iterdir())


def test_an_endless_gif_is_refused_before_any_drawing(pair, tmp_path):
    with pytest.raises(LimitError, match="raise --pace"):
        render(pair, tmp_path / "a.gif", pace=1e-9)
