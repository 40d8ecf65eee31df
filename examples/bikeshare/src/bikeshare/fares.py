"""What a ride costs."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from .money import vat

UNLOCK_FEE = Decimal("1.00")
PER_MINUTE = Decimal("0.15")
FREE_MINUTES = 30
DAILY_CAP = Decimal("18.00")


class Plan(Enum):
    CASUAL = "casual"
    MEMBER = "member"


@dataclass(frozen=True)
class Ride:
    minutes: int
    electric: bool = False


def fare(ride: Ride, plan: Plan = Plan.CASUAL) -> Decimal:
    if ride.minutes < 0:
        raise ValueError("a ride cannot end before it starts")
    if plan is Plan.MEMBER:
        net = max(ride.minutes - FREE_MINUTES, 0) * PER_MINUTE
    else:
        net = UNLOCK_FEE + ride.minutes * PER_MINUTE
    if ride.electric:
        net *= 2
    return min(net, DAILY_CAP)


def receipt(rides: list[Ride], plan: Plan = Plan.CASUAL) -> str:
    net = sum((fare(ride, plan) for ride in rides), Decimal("0.00"))
    return f"{net} + {vat(net)} VAT"
