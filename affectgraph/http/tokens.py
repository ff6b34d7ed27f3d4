"""Tokens. They are signed with the master, so the store need only keep those that were revoked."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

import jwt
from filelock import FileLock

from affectgraph.errors import InvalidInputError, StorageError
from affectgraph.model.calls import BACK_END_SCOPES, CHAT_SCOPES, SCOPES, USERS_SCOPES, Scope
from affectgraph.model.limits import check_choice, check_count, check_name
from affectgraph.settings import Settings

_ID_LENGTH = 24
MASTER = "master"
USERS_LIFETIME = timedelta(days=30)


class Access(NamedTuple):
    """What a token allows. With no `user` it opens every user's memory. `rate` is by the minute."""

    user: str | None
    id: str = MASTER
    scopes: Collection[Scope] = SCOPES
    issued_at: float = 0
    expires_at: float | None = None
    rate: int | None = None


def master_token(settings: Settings) -> str:
    """Return the `token` setting, or else a token made on first use and kept in the home."""
    if settings.token:
        return settings.token.get_secret_value()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = settings.home / "token"
    with FileLock(settings.home / "token.lock"):
        path.touch(mode=0o600)
        if not path.read_bytes().strip():
            path.write_text(secrets.token_hex(32), "ascii")
        token = path.read_text("ascii", "replace").strip()
    if len(token) < 16 or not (token.isascii() and token.isprintable()):
        raise StorageError(
            f"{path} is damaged. Delete it to get a new master, which ends every token."
        )
    return token


def _key(master: str) -> bytes:
    """Derive the signing key from the master token."""
    return hashlib.sha256(b"affectgraph token " + master.encode()).digest()


def issue(
    master: str,
    user: str | None = None,
    scopes: Collection[str] = (),
    lifetime: timedelta | None = None,
    rate: int | None = None,
) -> str:
    """Make a JSON Web Token. By default a user's token can only chat, and expires."""
    scopes = scopes or (BACK_END_SCOPES if user is None else CHAT_SCOPES)
    if user is not None and lifetime is None:
        lifetime = USERS_LIFETIME
    allowed = SCOPES if user is None else USERS_SCOPES
    what = "A scope" if user is None else "The scope of a user's token"
    if lifetime is not None and lifetime <= timedelta():
        raise InvalidInputError("A token's lifetime must be above zero.")
    claims = {
        "jti": secrets.token_hex(_ID_LENGTH // 2),
        "sub": None if user is None else check_name(user, "The user"),
        "scope": " ".join(check_choice(one, what, allowed) for one in scopes),
        "iat": time.time(),
        "exp": lifetime and time.time() + lifetime.total_seconds(),
        "rate": None if rate is None else check_count(rate, "The rate", 1, 10**9),
    }
    return jwt.encode({name: value for name, value in claims.items() if value}, _key(master))


def access(master: str, token: str) -> Access | None:
    """Return what a genuine token allows, or None. It may have expired, or been revoked."""
    if hmac.compare_digest(token.encode(), master.encode()):
        return Access(None)
    with suppress(ValueError, jwt.InvalidTokenError):
        found = jwt.decode(
            token, _key(master), ["HS256"], {"verify_exp": False, "verify_iat": False}
        )
        limits = found["iat"], found.get("exp"), found.get("rate")
        return Access(found.get("sub"), found["jti"], found["scope"].split(), *limits)
    return None


def id_to_revoke(master: str, given: str) -> str:
    """Return the id of a token, given the token itself or its id as the log shows it."""
    given = given.strip()
    found = access(master, given)
    if found and found.id == MASTER:
        raise InvalidInputError("The master cannot be revoked. Change it, which ends every token.")
    if not found and (len(given) != _ID_LENGTH or given.strip("0123456789abcdef")):
        raise InvalidInputError("That is neither a token of this master's, nor a token's id.")
    return found.id if found else given
