"""Callers that bend the standard are served, and every refusal is logged with its cause."""

import socket
import struct
from contextlib import ExitStack

import pytest
from pacs.rig import call, wait_for
from pydicom import uid
from pynetdicom.sop_class import Verification

from oculi.pacs import receiver
from oculi.pacs.peers import Caller

ECHO = [(Verification, uid.ImplicitVRLittleEndian)]
ACCEPTED = 0x02


def item(kind, content):
    return struct.pack(">BxH", kind, len(content)) + content


def ask_as(port, title):
    """The type of the node's reply to an A-ASSOCIATE-RQ (PS3.8, 9.3.2) with NUL-padded titles."""
    syntaxes = item(0x30, Verification.encode()) + item(0x40, uid.ImplicitVRLittleEndian.encode())
    body = (
        struct.pack(">Hxx16s16s32x", 1, b"OCULI", title)
        + item(0x10, b"1.2.840.10008.3.1.1.1")
        + item(0x20, b"\1\0\0\0" + syntaxes)
        + item(0x50, item(0x51, struct.pack(">I", 16384)) + item(0x52, b"1.2.3"))
    )
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(struct.pack(">BxI", 1, len(body)) + body)
        return connection.recv(1)[0]


@pytest.mark.parametrize("title", [b"CAMERA", b"CAMERA  ", b"CAMERA\0left over"])
def test_a_title_padded_with_nul_is_admitted(node, pacs, title):
    with node(pacs, callers=[Caller.parse("CAMERA@127.0.0.1")]) as port:
        assert ask_as(port, title) == ACCEPTED


@pytest.mark.parametrize(
    ("title", "logged"),
    [
        (b"OTHER\0CAMERA", "Rejected 'OTHER' at 127.0.0.1: it is not among the allowed callers"),
        (b"CAM\xc9RA", "a title that is not ASCII"),
    ],
)
def test_a_rejected_title_is_logged(node, pacs, caplog, title, logged):
    with node(pacs, callers=[Caller.parse("CAMERA@127.0.0.1")]) as port:
        assert ask_as(port, title) != ACCEPTED
        wait_for(lambda: logged in caplog.text, 20)


def test_each_refused_class_is_logged_with_its_cause(node, pacs, caplog):
    contexts = [
        (uid.CTImageStorage, uid.ExplicitVRLittleEndian),
        (uid.VLPhotographicImageStorage, uid.MPEG2MPML),
        (uid.SecondaryCaptureImageStorage, uid.MPEG2MPML),
        (uid.SecondaryCaptureImageStorage, uid.ExplicitVRLittleEndian),
    ]
    with node(pacs) as port, call(port, contexts):
        wait_for(lambda: caplog.text.count("Refused") == 2, 20)
    assert "CT Image Storage from 127.0.0.1: the node does not take this kind" in caplog.text
    assert (
        "VL Photographic Image Storage from 127.0.0.1: the node cannot decode MPEG2" in caplog.text
    )
    assert "Refused Secondary" not in caplog.text


def test_probes_take_no_place_and_one_caller_too_many_is_logged(node, pacs, caplog, monkeypatch):
    monkeypatch.setattr(receiver, "MAX_ASSOCIATIONS", 1)
    with node(pacs) as port, ExitStack() as calls:
        socket.create_connection(("127.0.0.1", port)).close()
        calls.enter_context(socket.create_connection(("127.0.0.1", port)))
        assert calls.enter_context(call(port, ECHO)).is_established
        assert not calls.enter_context(call(port, ECHO)).is_established
        wait_for(lambda: "local limit exceeded" in caplog.text, 20)
