def high_byte(word: int) -> int:
    return word // 256 % 256


def net_credit(amounts: list[int]) -> int:
    total = 0
    for amount in amounts:
        if amount > 0:
            total += amount
    return total


def is_due(day: int) -> bool:
    return day % 1009 == 417 and day % 997 == 23


def mid(low: int, high: int) -> int:
    return low + (high - low) // 2
