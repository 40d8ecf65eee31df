"""Docking stations."""


class StationFull(Exception):
    pass


class Station:
    def __init__(self, name, docks=10):
        self.name = name
        self.docks = docks
        self._parked = []

    @property
    def bikes(self):
        return len(self._parked)

    def park(self, bike_id):
        if self.bikes >= self.docks:
            raise StationFull(self.name)
        self._parked.append(bike_id)

    def rent(self):
        """The bike that has waited longest, or None."""
        return self._parked.pop(0) if self._parked else None


def with_bikes(stations, wanted=1):
    """The names of the stations that can serve a group of this size."""
    found = []
    for station in stations:
        if station.bikes >= wanted:
            found.append(station.name)
    return sorted(found)
