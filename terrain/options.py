"""How to read a height raster."""

from typing import Literal

from pydantic import field_validator

from navcore.knobs import Settings, knob

NO_CRS = "local"
Sea = Literal["auto", "open", "closed"]
SEA_HELP = (
    "'auto' closes the sea in SRTM, DTED and Copernicus tiles; 'closed' takes level ground at 0 m "
    "as sea in any raster; 'open' in none."
)


class TerrainOptions(Settings):
    z_unit: Literal["m", "ft", "us-ft", "cm", "mm"] | None = knob(
        None, "", "The unit of the heights, in place of what the file says."
    )
    crs: str | None = knob(
        None, "", f"The coordinate system, in place of the file's; '{NO_CRS}' means plain metres."
    )
    window: tuple[float, float, float, float] | None = knob(
        None, "map units", "Read only this part: west,south,east,north."
    )
    cell_size_m: float | None = knob(
        None, "m", "Average whole blocks of cells into cells of about this size.", gt=0, le=1e6
    )

    @field_validator("window")
    @classmethod
    def _ordered(cls, window: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if window and not (window[0] < window[2] and window[1] < window[3]):
            raise ValueError("give west, south, east, north, with west < east and south < north")
        return window
