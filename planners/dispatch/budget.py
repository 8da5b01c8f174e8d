"""How long a search may go on: a time, a number of iterations, or whichever ends first."""

import math
from collections.abc import Callable, Sequence

from navcore.jobs import Job

_CHUNK_S, _CHUNK_ITERATIONS = 0.02, 100
_REPORT_EVERY = 0.005


class Budget:
    def __init__(
        self,
        time_limit_s: float | None,
        iterations: int | None,
        clock: Callable[[], float],
        jobs: Sequence[Job],
    ) -> None:
        """Cancelling any of `jobs` ends it, and the first is told of the progress."""
        self.time_limit_s, self.iterations = time_limit_s, iterations
        self.interrupted = False
        self._clock, self._jobs = clock, jobs
        self._flags = [job.flag for job in jobs]
        self._began_s = clock()
        self._done = 0.0
        self._reported = -math.inf

    @property
    def used(self) -> float:
        """The share that is spent; 1 once the job is cancelled."""
        self.interrupted |= any(flag[0] for flag in self._flags)
        shares = [float(self.interrupted)]
        if self.time_limit_s is not None:
            elapsed_s = self._clock() - self._began_s
            shares.append(elapsed_s / self.time_limit_s if self.time_limit_s else 1.0)
        if self.iterations is not None:
            shares.append(self._done / self.iterations if self.iterations else 1.0)
        return min(max(shares), 1.0)

    def spend(self, iterations: float) -> float:
        """Count them, tell of the progress, and return the share that is spent."""
        self._done += iterations
        used = self.used
        if used - self._reported >= _REPORT_EVERY and not self.interrupted:
            self._reported = used
            self._jobs[0].progress("planning the day", 100 * used, 100)
        return used

    def run(self, work: Callable[[int], object], count: int) -> int:
        """Spend about `count` iterations on `work`, and return how many to ask for next time.

        With a number of iterations the clock has no say in it, so that the plan repeats.
        """
        if self.iterations is not None:
            count = max(
                min(
                    _CHUNK_ITERATIONS,
                    self.iterations // 20,
                    math.ceil(self.iterations - self._done),
                ),
                1,
            )
        began_s = self._clock()
        work(count)
        chunk_s = min(_CHUNK_S, (self.time_limit_s or math.inf) / 100)
        took_s = max(self._clock() - began_s, chunk_s / 2)
        self.spend(count)
        return max(int(count * chunk_s / took_s), 1)
