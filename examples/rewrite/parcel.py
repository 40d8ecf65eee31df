def postage(grams: int, express: bool = False) -> int:
    """In cents."""
    price = 0
    if grams < 500:
        price = price + 350
    if grams >= 500:
        price = price + 690
    if express:
        price = price + price
    return price
