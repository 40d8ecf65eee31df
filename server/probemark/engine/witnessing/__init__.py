"""The ledger at work: witnesses made, run and exported, and inputs found for it."""
