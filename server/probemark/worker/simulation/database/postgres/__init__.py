"""A scratch database on a throwaway PostgreSQL server, which is started outside the worker."""
