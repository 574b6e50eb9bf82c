"""AWS's replies, in which any key may be absent: the EC2 and EKS service models require none.

Where absence has a meaning (an empty list, a subnet without IPv4), a check reads the key with `get`. Where the check
needs the value, it indexes, and an absent key makes its finding `unknown`.
"""

from __future__ import annotations

from typing import Any, NoReturn


class NotKnown(Exception):
    """A call gave no answer, or too little of one. The arguments are why, and the fix."""


class AwsReply(dict[str, Any]):
    """A mapping from AWS, which remembers the IAM action that returned it."""

    action = ""

    def __missing__(self, key: str) -> NoReturn:
        raise NotKnown(
            f"AWS's reply to {self.action} has an entry without {key}.", "Check this point in the AWS console."
        )


def as_reply(value: Any, action: str) -> Any:
    """The same data, with each mapping in it an AwsReply."""
    if isinstance(value, list):
        return [as_reply(entry, action) for entry in value]
    if not isinstance(value, dict):
        return value
    reply = AwsReply({key: as_reply(entry, action) for key, entry in value.items()})
    reply.action = action
    return reply
