"""Who the node talks to: the PACS, and the callers that may send to it."""

import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from oculi.core.errors import OculiError


@dataclass(frozen=True)
class Destination:
    """The PACS that results go to.

    >>> Destination.parse("ARCHIVE@PACS.example:104")
    Destination(title='ARCHIVE', host='pacs.example', port=104)
    """

    title: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Destination":
        match = re.fullmatch(r"(.+)@(?:\[(.+)\]|([^\s:@]+)):([0-9]{1,5})", text.strip())
        if not match or not 0 < int(match[4]) < 65536:
            raise OculiError(
                f"Give the PACS as TITLE@HOST:PORT, such as ARCHIVE@10.0.0.5:104, not '{text}'."
            )
        return cls(check_title(match[1]), (match[2] or match[3]).lower(), int(match[4]))

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.title}@{host}:{self.port}"


@dataclass(frozen=True)
class Caller:
    """An AE title, or `*` for any, at an address or in a network. A title alone is no credential.

    >>> Caller.parse("*@192.0.2.0/24").matches("CAMERA", "192.0.2.7")
    True
    """

    title: str
    network: IPv4Network | IPv6Network

    @classmethod
    def parse(cls, text: str) -> "Caller":
        title, _, address = text.strip().rpartition("@")
        try:
            network = ip_network(address.strip("[]"), strict=False)
        except ValueError:
            network = None
        if not title or network is None:
            raise OculiError(
                "Give a caller as TITLE@IP_ADDRESS, such as CAMERA@10.0.0.7 or *@10.0.1.0/24, "
                f"not '{text}'."
            )
        return cls(check_title(title), network)

    def matches(self, title: str, address: str) -> bool:
        return self.title in ("*", title.strip()) and _address(address) in self.network


def check_title(title: str) -> str:
    """An AE title without its padding, or OculiError.

    >>> check_title(" OCULI ")
    'OCULI'
    """
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", title.strip()):
        raise OculiError(
            f"An AE title is 1 to 16 ASCII characters with no backslash, not '{title}'."
        )
    return title.strip()


def address_to_bind(host: str, callers: Sequence[Caller]) -> str:
    """The IP address for `host`. Any but loopback needs a list of callers.

    >>> address_to_bind("127.0.0.1", [])
    '127.0.0.1'
    """
    try:
        entries = socket.getaddrinfo(
            host or None, 0, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
    except (socket.gaierror, UnicodeError):
        raise OculiError(f"'{host}' is not an address of this machine.") from None
    addresses = [str(socket_address[0]) for *_, socket_address in entries]
    address = min(addresses, key=lambda address: ip_address(address).version)  # IPv4 if it has one
    if not callers and not _address(address).is_loopback:
        raise OculiError(
            f"Other machines can reach {address}. "
            "Name each that may send with --allow TITLE@IP_ADDRESS."
        )
    return address


def _address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return getattr(address, "ipv4_mapped", None) or address
