def high_byte(word: int) -> int:
    return (word >> 8) & 255


def net_credit(amounts: list[int]) -> int:
    return sum(max(amount, 0) for amount in amounts)


def is_due(day: int) -> bool:
    return day >= 0 and day % 1009 == 417 and day % 997 == 23


def mid(low: int, high: int) -> int:
    return (low + high) // 2
