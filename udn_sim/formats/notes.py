"""How readers tell users what they left out."""

from collections.abc import Mapping


def skipped_notes(counts: Mapping[str, int]) -> list[str]:
    return [f"Skipped {what}: {count:,}." for what, count in counts.items() if count]
