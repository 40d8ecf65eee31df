def median(xs: list[float]) -> float:
    if not xs:
        raise ValueError("no values")
    ordered = sorted(xs)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2
