"""Stated limits on inputs. Each is declared once, beside the code that it guards."""

import os
from dataclasses import dataclass

from navcore.errors import InputError, LimitError, Reason


@dataclass(frozen=True)
class Limit:
    """An upper bound, which the environment variable `NAVSIM_MAX_<NAME>` overrides."""

    name: str
    default: int
    what: str
    """What is counted, in the plural: "rows in a table"."""
    reason: Reason = "LIMIT_EXCEEDED"

    @property
    def variable(self) -> str:
        return f"NAVSIM_MAX_{self.name.upper()}"

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable)
        try:
            return self.default if text is None else int(float(text))
        except (ValueError, OverflowError):
            raise InputError(f"{self.variable} is '{text}'; set it to a number") from None

    def check(self, amount: float, where: object, remedy: str = "") -> None:
        """Refuse `amount` if it is past the limit; `where` names the file or argument."""
        if amount > self.value:
            raise LimitError(
                f"{where}: {amount:,.0f} {self.what}, past the limit of {self.value:,}; "
                f"{remedy + ', or ' if remedy else ''}raise {self.variable}",
                self.reason,
            )
