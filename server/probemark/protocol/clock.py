"""The time that code sees, which follows from an input's seed."""

# Seed 0 is a Wednesday morning. Other seeds step by an odd amount, to meet every hour, weekday and month.
EPOCH = 1_749_637_815.25
SEED_STEP = 37 * 86_400 + 5 * 3_600 + 431


def clock_at(seed: int) -> float:
    """The seconds since 1970 at the start of an input with this seed."""
    return EPOCH + seed * SEED_STEP
