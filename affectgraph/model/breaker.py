"""A circuit breaker, which keeps calls away from a service that is failing."""

import time


class CircuitBreaker:
    """Opens for `seconds` after `threshold` failures in a row, and again after each further one."""

    def __init__(self, seconds: float, threshold: int = 1) -> None:
        self.seconds = seconds
        self.failures = 0
        self._threshold = threshold
        self._failed_at = 0.0

    @property
    def is_open(self) -> bool:
        """Return whether calls should be skipped for now."""
        is_recent = time.monotonic() - self._failed_at < self.seconds
        return self.failures >= self._threshold and is_recent

    def record(self, *, failed: bool) -> None:
        """Record how a call ended."""
        self.failures = self.failures + 1 if failed else 0
        self._failed_at = time.monotonic()
