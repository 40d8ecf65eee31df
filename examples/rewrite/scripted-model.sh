#!/bin/sh
# Stands in for a model, so that the example needs no key. Its first reply has a bug, and its second does not.
if grep -q 'was rejected'; then test='<'; else test='<='; fi
cat <<END
def postage(grams: int, express: bool = False) -> int:
    price = 350 if grams $test 500 else 690
    return price * 2 if express else price
END
