def median(xs: list[float]) -> float:
    if not xs:
        raise ValueError("no values")
    xs.sort()
    return (xs[(len(xs) - 1) // 2] + xs[len(xs) // 2]) / 2
