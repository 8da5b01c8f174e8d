"""Our answers have the keys and the types of `osrm-routed`'s, on Andorra."""

import os

import pytest

from benchmarks.osrm_peer import Osrm
from service import Server
from tests.service.http.asking import get

pytestmark = pytest.mark.validate

ENDS = "1.521,42.507;1.733,42.542"
THREE = "1.491,42.464;1.535,42.511;1.533,42.556"
REQUESTS = [
    f"route/v1/driving/{ENDS}",
    f"route/v1/driving/{ENDS}?alternatives=true&overview=false&generate_hints=false",
    f"route/v1/driving/{THREE}?steps=true&annotations=true&geometries=geojson&overview=full",
    f"route/v1/driving/{THREE}?steps=true&waypoints=0;2&skip_waypoints=true&geometries=polyline6",
    f"table/v1/driving/{THREE}?annotations=duration,distance&sources=0&fallback_speed=10",
    "nearest/v1/driving/1.521,42.507?number=3&bearings=90,60",
    "match/v1/driving/TRACE?annotations=distance,duration,speed&geometries=geojson",
    f"route/v1/driving/{ENDS}?radiuses=0.001;0.001",
    f"route/v1/driving/{ENDS}?radiuses=5",
    f"route/v1/driving/{ENDS}?step=true",
    f"table/v1/driving/{ENDS}?sources=7",
    f"routes/v1/driving/{ENDS}",
    "route/v1/driving/1.5,42.5",
]
LEFT_OUT = ("/annotation/nodes", "/lanes", "/classes", "/destinations", "/rotary_name")
"""Of a route. docs/http.md tells of them."""


def shape(value, path=""):
    """The JSON type at each path, with the items of a list taken together."""
    kind = "number" if type(value) in (int, float) else type(value).__name__
    if isinstance(value, dict):
        inner = [shape(item, f"{path}/{key}") for key, item in value.items()]
    else:
        inner = [shape(item, f"{path}[]") for item in value] if isinstance(value, list) else []
    return {(path, kind)}.union(*inner)


def test_answers_have_the_keys_and_types_of_osrms(shared_data, tmp_path):
    if "NAVSIM_OSRM_PYTHON" not in os.environ:
        pytest.skip("NAVSIM_OSRM_PYTHON names no Python with OSRM")
    roads = shared_data / "terrain" / "andorra.osm.pbf"
    (tmp_path / "maps.yaml").write_text(f"andorra: {roads}")
    osrm = Osrm(roads, tmp_path)
    osrm.prepare()
    with osrm.serving() as (port, _), Server(maps=tmp_path / "maps.yaml", http_port=0) as server:
        peer = f"http://127.0.0.1:{port}"
        (route,) = get(f"{peer}/{REQUESTS[0]}?overview=full&geometries=geojson").json()["routes"]
        trace = ";".join(f"{x},{y}" for x, y in route["geometry"]["coordinates"][100:400:6])
        faults = []
        for request in (each.replace("TRACE", trace) for each in REQUESTS):
            theirs, ours = (get(f"{url}/{request}").json() for url in (peer, server.http_url))
            faults += [(request, ours["code"], theirs["code"])] * (ours["code"] != theirs["code"])
            faults += [
                (request[:40], path, kind)
                for path, kind in shape(theirs) - shape(ours)
                if not (path.startswith("/routes") and any(part in path for part in LEFT_OUT))
            ]
            for key in {"routes", "matchings"} & ours.keys() & theirs.keys():
                assert ours[key][0]["distance"] == pytest.approx(
                    theirs[key][0]["distance"], rel=0.1
                )
    assert not faults, "\n".join(map(str, sorted(faults)))
