def median(xs: list[float]) -> float:
    if not xs:
        raise ValueError("no values")
    return sorted(xs)[(len(xs) - 1) // 2]
