"""The town of the maps fixture rises to the east, and its blocks are 300 m square:

A--B--C--D    High Street
|  v  |       West Road, Down Hill (one way), Toll Gate
E--F--G       Mill <b>Lane
|
H--I    JK    Yard, Island
"""

import numpy as np
import requests

from tests.roadnet.towns import lonlat


def at(east_m, north_m):
    return lonlat(np.array([east_m, north_m], float))


HIGH, MILL, YARD, ISLAND = at(800, 604), at(150, 296), at(200, 3), at(850, 0)


def path(*points):
    return ";".join(f"{lon},{lat}" for lon, lat in points)


def get(url, **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        return session.get(url, timeout=300, **options)


def ask(server, service, points, query="", profile="driving", under=""):
    url = f"{server.http_url}{under}/{service}/v1/{profile}/{path(*points)}?{query}"
    response = get(url)
    assert response.status_code == (200 if response.json()["code"] == "Ok" else 400), response.text
    return response.json()
