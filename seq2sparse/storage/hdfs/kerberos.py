"""Kerberos: the ticket that `kinit` left, shown to WebHDFS by SPNEGO. hdfs-native shows it by itself."""

import errno
import re
import subprocess
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from seq2sparse.errors import missing_extra

if TYPE_CHECKING:
    from requests import PreparedRequest

SWITCH_ON = "run kinit, and set HADOOP_CONF_DIR or -Dhadoop.security.authentication=kerberos"


def negotiate_with(name_node: str) -> Callable[["PreparedRequest"], "PreparedRequest"]:
    """An `auth` for requests. DataNodes need no ticket, since the NameNode's redirect holds a token."""
    try:
        import gssapi
    except ImportError:
        raise missing_extra("Kerberos over WebHDFS", "kerberos") from None

    def add_ticket(request: "PreparedRequest") -> "PreparedRequest":
        url = urlsplit(request.url or "")
        if url.netloc == name_node.lower():
            try:
                service = gssapi.Name(f"HTTP@{url.hostname}", gssapi.NameType.hostbased_service)
                proof = gssapi.SecurityContext(name=service, usage="initiate").step() or b""
            except gssapi.raw.GSSError as error:
                raise ticket_error(str(error)) from None
            request.headers["Authorization"] = f"Negotiate {b64encode(proof).decode()}"
        return request

    return add_ticket


def ticket_error(reason: str) -> OSError:
    """The line for what the GSSAPI library reported."""
    if "expired" in reason.lower():
        return OSError(errno.EPERM, "the Kerberos ticket has expired; run kinit again")
    if re.search("No (Kerberos )?credentials", reason):
        return OSError(errno.EPERM, "there is no Kerberos ticket; run kinit, or set KRB5CCNAME")
    detail = reason.rpartition("): ")[2]
    return OSError(errno.EPERM, f"Kerberos failed ({detail}); check krb5.conf and the NameNode's host name")


def ticket_owner() -> str | None:
    """The user's name in the ticket, which need not be the login name."""
    with suppress(OSError):
        listing = subprocess.run(["klist"], capture_output=True, text=True, errors="replace").stdout
        if principal := re.search(r"(?i)principal: ([^/@\s]+)", listing):
            return principal[1]
    return None
