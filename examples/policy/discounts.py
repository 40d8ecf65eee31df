def discount(rank: str, amount: int) -> bool:
    # The policy has moved on; this has not.
    return rank == "gold" and amount > 100
