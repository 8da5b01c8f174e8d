"""The ids of edges and lanes. A stored map refers to these functions, so they import little."""

from roadnet.tables import NONE


def edge_id(way: int, number: int, is_backward: bool) -> str:
    """`number` counts the way's pieces, and is NONE if it has only one."""
    stem = str(way).replace("-", "n")  # a leading minus marks the backward direction
    return "-" * is_backward + stem + f"#{number}" * (number != NONE)


def lane_id(way: int, number: int, is_backward: bool, index: int) -> str:
    return f"{edge_id(way, number, is_backward)}_{index}"
