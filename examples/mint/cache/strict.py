class Cache:
    def __init__(self, capacity):
        self._capacity = max(capacity, 1)
        self._values = {}

    def put(self, key, value):
        self._values.pop(key, None)
        self._values[key] = value
        if len(self._values) > self._capacity:
            del self._values[next(iter(self._values))]

    def get(self, key):
        return self._values[key]
