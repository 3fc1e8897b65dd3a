"""What a visitor to a public page may ask for. `pages` is STUDIOLO_LIMIT_PAGES. The local user has no such limits."""

from pydantic import PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from .errors import InputError

VISITORS_REMEMBERED = 100_000


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STUDIOLO_LIMIT_", env_ignore_empty=True, frozen=True)

    upload_mb: PositiveFloat = 1000
    disk_mb: PositiveFloat = 5000
    files: PositiveInt = 500
    pages: PositiveInt = 3000
    unpacked_mb: PositiveFloat = 1000
    video_minutes: PositiveFloat = 240
    video_megapixels: PositiveFloat = 9  # 4K has 8.3 to 8.8.
    samples: PositiveInt = 64
    tokens: PositiveInt = 32_768
    rows: PositiveInt = 5000

    runs: PositiveInt = 4
    runs_a_minute: PositiveInt = 30
    running: PositiveInt = 32
    queue: PositiveInt = 100
    run_minutes: PositiveFloat = 120
    grace_seconds: PositiveFloat = 120
    keep_days: PositiveFloat = 7


def within(limit: float, amount: float, what: str) -> None:
    if amount > limit:
        raise InputError(f"This page allows at most {limit:,g} {what}, and this has {amount:,g}; use less.")
