"""The errors that users can put right themselves."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A scenario, file or option is at fault. The command line prints the message and exits with status 2."""


class PolicyError(InputError):
    """A policy cannot be loaded, raised an exception or broke the interface's rules."""


def did_you_mean(word: str, valid: Iterable[str]) -> str:
    """A hint for a misspelt name: the nearest valid one, or else all of them."""
    names = sorted(valid)
    by_lower_case = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.55)
    return f"did you mean '{by_lower_case[nearest[0]]}'?" if nearest else f"choose from: {', '.join(names) or '(none)'}"
