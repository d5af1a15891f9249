"""Sizes past which input is refused at once. Each is far above real use."""

from .errors import InputError

MAX_CHANNELS = 4096
MAX_RECORD_SAMPLES = 2**31
MAX_SEGMENT = 2**24
MAX_CLASSES = 250
MAX_FILE_BYTES = 256 * 2**30
MAX_WHOLE_FILE_BYTES = 2**30  # formats whose readers cannot stream
MAX_MODEL_BYTES = 256 * 2**20


def check_limit(subject: object, what: str, count: int, limit: int, way_out: str) -> None:
    if count > limit:
        raise InputError(f"{subject}: {count:,} {what} is past the limit of {limit:,}. {way_out}")
