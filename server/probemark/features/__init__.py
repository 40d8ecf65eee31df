"""What users can do beside a check. Each feature reaches the engine only through `api`."""
