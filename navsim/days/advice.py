"""What a route advises, for a reader who has a day file and none of the route's flags."""

import re

from planners.requests.options import RouteOptions

_FLAG = re.compile(r"--([a-z][a-z-]*)(?: ([\d.]*\d|heading|open|ferry)\b)?")
_KEYS = {
    **{re.sub(r"_(m|mps|kg|kw)$", "", key): f"route.{key}" for key in RouteOptions.model_fields},
    **{key: key for key in ("sea", "tracks")},
    "payload": "fleet.N.payload_kg",
}


def reworded(reason: str, goal: str) -> str:
    """A route's refusal. `goal` names the place that the route was to or from."""
    for end in ("the start", "the goal"):
        reason = reason.removeprefix(f"{end}: ").replace(f"{end} is ", f"{goal} is ", 1)
    for kind in ("lonlat", "latlon"):
        reason = reason.replace(f"add --{kind}", f"set 'coordinates: {kind}'")
    reason = reason.replace("raise the snapping distance", "raise route.snap_m, the distance")
    return with_keys(reason)


def with_keys(advice: str) -> str:
    """Each flag as the day file's key: `--snap 40` becomes `--set route.snap_m=40`."""

    def as_key(flag: re.Match[str]) -> str:
        if (key := _KEYS.get(flag[1].replace("-", "_"))) is None:
            return flag[0]
        return f"--set {key}={flag[2]}" if flag[2] else f"the key '{key}'"

    return _FLAG.sub(as_key, advice)
