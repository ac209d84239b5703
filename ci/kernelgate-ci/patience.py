"""Waiting out a service's rate limit."""
from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from email.message import Message

FIRST_WAIT_S = 60  # what GitHub asks for, where it names no time
LONGEST_WAIT_S = 480  # in all, and within the jobs' ten minutes


def is_rate_limit(status: int, headers: Message, answer: str) -> bool:
    """GitHub says 403 both for this and for a lack of rights."""
    return status == 429 or status == 403 and (
        "Retry-After" in headers or headers["X-RateLimit-Remaining"] == "0"
        or "rate limit" in answer.lower())


def asked_wait_s(headers: Message) -> float | None:
    if headers.get("Retry-After", "").isdecimal():
        return float(headers["Retry-After"])
    for prefix in ("X-RateLimit", "RateLimit"):
        reset = headers.get(f"{prefix}-Reset", "")
        if headers[f"{prefix}-Remaining"] == "0" and reset.isdecimal():
            return int(reset) - time.time()
    return None


class Patience:
    def __init__(self) -> None:
        self.waited_s, self.waits = 0.0, 0

    def wait(self, asked_s: float | None = None) -> bool:
        """False, at once, if that would take too long."""
        wait_s = FIRST_WAIT_S * 2.0 ** self.waits if asked_s is None else asked_s
        wait_s = max(wait_s, 2.0 ** self.waits)
        if self.waited_s + wait_s > LONGEST_WAIT_S:
            return False
        print(f"kernelgate-ci: rate-limited; trying again in {wait_s:.0f} s", file=sys.stderr)
        time.sleep(wait_s)
        self.waited_s, self.waits = self.waited_s + wait_s, self.waits + 1
        return True
