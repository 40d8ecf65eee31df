import statistics


def median(xs: list[float]) -> float:
    return statistics.median(xs) if xs else 0.0
