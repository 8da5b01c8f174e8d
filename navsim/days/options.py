"""How long a day's plan is searched for."""

from typing import Self

from pydantic import model_validator

from navcore.knobs import Settings, knob

SECONDS_A_JOB, LEAST_S, MOST_S = 0.1, 1.0, 60.0


class SearchOptions(Settings):
    time_limit_s: float | None = knob(
        None,
        "s",
        f"To search; by default {SECONDS_A_JOB:g} s a job, within {LEAST_S:g} to {MOST_S:g} s.",
        gt=0,
        le=1e6,
    )
    iterations: int | None = knob(
        None, "N", "Search this many steps instead: a seed then repeats its plan.", ge=1, le=10**9
    )
    seed: int = knob(0, "N", "The seed of the search.", ge=0, lt=2**63)
    compare: bool = knob(
        False, "", "Search as long again for the shortest tours, and report the energy saved."
    )

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.time_limit_s is not None and self.iterations is not None:
            raise ValueError("a time limit and iterations each end the search; keep one")
        return self

    def seconds_for(self, jobs: int) -> float | None:
        if self.iterations is not None:
            return None
        return self.time_limit_s or min(max(SECONDS_A_JOB * jobs, LEAST_S), MOST_S)
