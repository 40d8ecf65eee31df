"""All that depends on the operating system. The worker uses it too, so it needs only Python 3.9's standard library."""

from .machine import machine_identity, seconds_waited_for_core

__all__ = ["machine_identity", "seconds_waited_for_core"]
