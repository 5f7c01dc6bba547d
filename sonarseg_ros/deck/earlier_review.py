"""The review that a folder of results already holds, for the new report to start from."""

from pathlib import Path
from typing import Any

from sonarseg_ros.deck import console
from sonarseg_ros.products import review


def earlier_review(out: Path) -> dict[str, Any] | None:
    """The file is never written to, so one that cannot be read costs nothing but a warning."""
    try:
        return review.read_review(out / review.NAME) if (out / review.NAME).exists() else None
    except (review.ReviewError, OSError) as error:
        console.warn(f"{error}. It is left as it is, and the report starts without it")
        return None
