"""Every error that affectgraph raises on purpose."""


class AffectGraphError(Exception):
    """The root. The message says what happened and what to do next."""

    retry_after: float = 0
    """The seconds that a server asked us to wait, if it did."""


class InvalidInputError(AffectGraphError, ValueError):
    """An argument or setting is malformed, out of range or past a limit. Nothing was written."""


class NotFoundError(AffectGraphError, LookupError):
    """A scenario, domain, expectation or file does not exist."""


class FormatError(AffectGraphError):
    """A file cannot be read as a transcript."""


class StorageError(AffectGraphError):
    """Neo4j or cold storage cannot be reached, or refused the work."""


class DamagedFileError(StorageError):
    """Cold storage answered, and a file is missing or not what was written."""


class ModelError(AffectGraphError):
    """The encoder, the feeling reader or a language model failed or cannot be loaded."""


class AccessError(AffectGraphError):
    """A server refused the token, or its scopes do not allow the call."""


class RateLimitError(AccessError):
    """The token has made too many requests in the last minute."""


class ModelAnswerError(ModelError):
    """A language model was reached, but its answer is of no use. That cost `tokens`, if known."""

    tokens = 0
