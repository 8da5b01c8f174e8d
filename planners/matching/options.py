"""What a match is asked for."""

from navcore.knobs import Settings, knob


class MatchOptions(Settings):
    noise_m: float | None = knob(
        None, "m", "The fixes' error, as a standard deviation; by default estimated.", ge=1, le=200
    )
