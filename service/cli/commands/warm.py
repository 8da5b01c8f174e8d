"""`navsim warm`."""

from typing import Annotated

from typer import Argument

from navcore.io.output.files import cache_folder
from service.cli.command import Report


def warm(
    uses: Annotated[
        list[str] | None,
        Argument(metavar="[USE]...", help="Such as route, dispatch or traffic. All, if none."),
    ] = None,
) -> Report:
    """Compile the common features now, so that their first use is fast."""
    from service import precompiling

    count, folder = precompiling.warm(uses or ()), cache_folder("kernels")
    return Report(
        {"kernels": count, "folder": str(folder)}, f"{count} kernels are ready in {folder}"
    )
