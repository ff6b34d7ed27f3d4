"""Open an SFTP server whose key is in `~/.ssh/known_hosts`. fsspec alone would accept any key."""

from typing import Any

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem


class _RefuseUnknown(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def missing_host_key(self, client: object, hostname: str, key: object) -> None:
        raise OSError(
            f"the key of {hostname} is not in ~/.ssh/known_hosts. Connect once with ssh to add it"
        )


class _KnownHostsOnly(SFTPFileSystem):  # type: ignore[misc]
    cachable = False

    def _connect(self) -> None:
        self.client = paramiko.SSHClient()
        self.client.load_system_host_keys()
        self.client.set_missing_host_key_policy(_RefuseUnknown())
        self.client.connect(self.host, **self.ssh_kwargs)
        self.ftp = self.client.open_sftp()


def open_sftp(url: str) -> tuple[Any, str]:
    """Return the file system, and the folder in it that the address names."""
    options = _KnownHostsOnly._get_kwargs_from_urls(url)
    return _KnownHostsOnly(**options), _KnownHostsOnly._strip_protocol(url)
