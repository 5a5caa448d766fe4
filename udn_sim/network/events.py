"""The names of what happens, and the one kind of SimPy event that SimPy lacks."""

from collections.abc import Generator
from typing import Any, TypeVar

import simpy
from simpy.events import URGENT

Result = TypeVar("Result")
Procedure = Generator[simpy.Event, Any, Result]

# How an attempt ends.
SUCCESS, REJECTED, REPORT_LOST, LINK_FAILED = "success", "rejected", "report_lost", "link_failed"
COMMAND_LOST, ACCESS_FAILED, UNFINISHED = "command_lost", "access_failed", "unfinished"
# How a round ends, besides UNFINISHED.
REPORT, NO_HIT, EMPTY_LIST, START_CLEARED, LINK_FAILURE = "report", "no_hit", "empty_list", "a2_cleared", "link_failure"
# Why a link fails, besides ACCESS_FAILED.
T310 = "t310"


class Alarm(simpy.Event):
    """A timeout that comes before every ordinary event of its microsecond."""

    def __init__(self, env: simpy.Environment, delay_us: int) -> None:
        self.env, self.callbacks, self._ok, self._value = env, [], True, None
        env.schedule(self, URGENT, delay_us)

    def set_value(self, value: Any) -> None:
        self._value = value
