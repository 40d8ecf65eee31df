def median(xs: list[float]) -> float:
    return sorted(xs)[len(xs) // 2]
