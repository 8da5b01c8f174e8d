import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from navsim import Recording
from navsim.pictures import runs
from navsim.pictures.lines import Lines
from navsim.pictures.runs import RecordedRun
from navsim.recording import recorder
from terrain import Frame
from tests.navsim.pictures.parade import EAST, NORTH, POWER_KW, Parade, record


def run_of(episode, folder, frame=None, from_start=False):
    recording = Recording(record(episode, folder / "run.navrec"))
    return RecordedRun(recording, "run", frame or recording.frame, from_start)


def test_the_index_finds_every_frame_across_many_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "FLUSH_BYTES", 700)
    recording = Recording(record(Parade("abc", [20, 3.2, 11]), tmp_path / "run.navrec"))
    frames = list(recording.frames())
    assert recording.frame_times_s == [frame.time_s for frame in frames]
    assert recording.spans == {0: (0, 40), 1: (0, 6), 2: (0, 22)}
    for number in np.random.default_rng(0).permutation(len(frames)):
        assert recording.frame_at(number).states.tobytes() == frames[number].states.tobytes()


def test_a_moment_between_frames_is_blended(tmp_path):
    run = run_of(Parade(stays_s=[20, 7]), tmp_path)
    staying, leaving = run.frame_at(7.2).states["x_m"] - EAST
    assert (staying, leaving) == pytest.approx((92, 90))
    assert run.frame_at(7.5).states["id"].tolist() == [0]
    assert len(run.frame_at(-1).states) == 0


def test_headings_blend_the_short_way_round_and_jumps_do_not_blend():
    early, late = (Parade().state().copy() for _ in range(2))
    early["heading_rad"], late["heading_rad"] = 3.1, -3.1
    late["x_m"] += [5, 500]
    runs._blend(early, late, 0.25, 0.5)
    assert early["heading_rad"] == pytest.approx([np.pi, 3.1])
    assert early["x_m"] - EAST == pytest.approx([22.5, 20])


def test_the_fleets_energy_keeps_those_who_have_left(tmp_path):
    series = run_of(Parade(stays_s=[20, 4]), tmp_path).series(10, 20)
    assert series.energy_kj == pytest.approx(POWER_KW * (series.times_s + 4))
    assert (series.extent_m - (EAST, NORTH)).tolist() == [[120, 20], [220, 20]]


@pytest.mark.parametrize("count", [3, 400])
def test_tracks_are_thinned_to_their_budget_and_stay_whole(tmp_path, monkeypatch, count):
    monkeypatch.setattr(runs, "MOST_TRACK_POINTS", budget := 12 * count)
    run = run_of(Parade(list(map(str, range(count)))), tmp_path)
    lines = run.series(0, 20).tracks.between(0, 20)
    assert len(lines.points) <= budget
    assert len(lines.counts) == min(count, runs.FEWEST_TRACKS)
    for line in lines.split():
        assert np.ptp(line[:, 1]) == 0
        assert np.ptp(line[:, 0]) == 200


def test_a_run_in_another_system_is_moved_onto_the_first_map(tmp_path):
    own, shifted = Frame("EPSG:32611"), Frame("EPSG:32611", (-EAST, -NORTH))
    states = run_of(Parade(frame=own), tmp_path, shifted).frame_at(1).states
    assert (states["x_m"][0], states["y_m"][0]) == pytest.approx((30, 20), abs=1e-3)
    with pytest.raises(InputError, match="only one of the runs has a coordinate system"):
        run_of(Parade(), tmp_path, own)


@given(st.lists(st.integers(2, 60), min_size=1, max_size=8), st.integers(1, 100))
def test_thinned_lines_keep_their_ends(counts, most):
    lines = Lines.of(np.arange(count * 3.0).reshape(-1, 3) for count in counts)
    thinned = lines.thinned(most)
    assert len(thinned.points) <= most + 2 * len(counts)
    for whole, thin in zip(lines.split(), thinned.split(), strict=True):
        assert (whole[[0, -1]] == thin[[0, -1]]).all()
