"""`navsim render`."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from navcore.io.output.own_files import own_files
from navsim.pictures.options import RenderOptions
from service.cli.command import Report
from service.cli.console import printable


def render(
    recordings: Annotated[
        list[str], Argument(metavar="REC...", help="Files from `navsim run --record`.")
    ],
    options: RenderOptions,
    out: Annotated[
        str | None,
        Option(metavar="FILE", help="A .png or a .gif; by default the first REC's name as .png."),
    ] = None,
    label: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A run's name; repeat it for each REC.")
    ] = None,
) -> Report:
    """Draw recordings as a picture or an animation, several on one map and one clock."""
    from navsim.pictures import rendering

    default = f"{Path(recordings[0]).stem}.png"
    with nullcontext() if out else own_files(Path(), [default], "name the picture with --out"):
        made = rendering.render(recordings, out or default, options, label or ())
    frames = f", {made.frames} frames" * (made.frames > 1)
    text = f"wrote {made.path}: {made.width_px} by {made.height_px} pixels{frames}"
    return Report(asdict(made), printable(text))
