"""Tokens. One bound to a user is signed with the master, so servers share nothing else."""

import base64
import hashlib
import hmac
import secrets
from typing import NamedTuple

from filelock import FileLock

from affectgraph.model.limits import check_name
from affectgraph.settings import Settings


class Access(NamedTuple):
    """`user` is None for the master token, which opens every user's memory."""

    user: str | None


def master_token(settings: Settings) -> str:
    """The `token` setting, or else one made on first use and kept in the home."""
    if settings.token:
        return settings.token.get_secret_value()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = settings.home / "token"
    with FileLock(settings.home / "token.lock"):
        path.touch(mode=0o600)
        if not path.read_text("ascii").strip():
            path.write_text(secrets.token_hex(32), "ascii")
        return path.read_text("ascii").strip()


def token_for(master: str, user: str) -> str:
    name = check_name(user, "The user").encode()
    signature = hmac.new(master.encode(), name, hashlib.sha256).hexdigest()
    return f"{base64.urlsafe_b64encode(name).decode().rstrip('=')}.{signature}"


def access(master: str, token: str) -> Access | None:
    if hmac.compare_digest(token.encode(), master.encode()):
        return Access(None)
    try:
        user = base64.urlsafe_b64decode(token.partition(".")[0] + "==").decode()
        genuine = hmac.compare_digest(token.encode(), token_for(master, user).encode())
    except ValueError:
        return None
    return Access(user) if genuine else None
