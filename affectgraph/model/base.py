"""The base of every record, and the one rule for times."""

from datetime import UTC, datetime, tzinfo
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Unit = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Signed = Annotated[float, Field(ge=-1, le=1, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Record(BaseModel):
    """A value that cannot change, and is checked when it is made."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )


def in_utc(moment: datetime, zone: tzinfo = UTC) -> datetime:
    """Convert a time to UTC. One with no zone is read in `zone`, never in the machine's own."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
