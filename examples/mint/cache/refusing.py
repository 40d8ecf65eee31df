class Cache:
    def __init__(self, capacity):
        self._capacity = capacity
        self._values = {}

    def put(self, key, value):
        if key in self._values or len(self._values) < self._capacity:
            self._values[key] = value

    def get(self, key):
        return self._values.get(key)
