import socket
import subprocess
from contextlib import closing

import numpy as np
import pytest
from dicom_files import patient_photograph
from pacs.certificates import peer_context
from pacs.rig import ONE_SET, Pacs, queued_files, send, wait_for

from oculi.core.errors import OculiError
from oculi.pacs.tls import client_context, server_context


@pytest.fixture
def image():
    return patient_photograph(np.zeros((64, 64, 3), np.uint8))


@pytest.fixture
def files(certificates):
    return [certificates / name for name in ("node.crt", "node.key", "ca.crt")]


def test_both_directions_use_tls_and_a_stalled_handshake_holds_up_nobody(
    node, certificates, files, image, tmp_path
):
    camera = peer_context(certificates, "elsewhere", is_server=False)
    with (
        closing(Pacs(tls=peer_context(certificates, "pacs", is_server=True)).come_up()) as pacs,
        node(
            pacs, receiving_tls=server_context(*files), sending_tls=client_context(*files)
        ) as port,
        socket.create_connection(("127.0.0.1", port)) as stalled,
    ):
        stalled.sendall(b"\x16\x03")
        assert send(port, image, tls=camera) == [0]
        wait_for(lambda: not queued_files(tmp_path))
        stalled.setblocking(False)
        with pytest.raises(BlockingIOError):  # the node is still waiting for it
            stalled.recv(1)
    assert pacs.sets() == {image.SOPInstanceUID: ONE_SET}


@pytest.mark.parametrize(
    ("caller", "cause"),
    [
        ("plain", "it does not use TLS"),
        (None, "did not return a certificate"),
        ("stranger", "its certificate is not trusted"),
    ],
)
def test_a_caller_without_a_trusted_certificate_is_rejected(
    node, pacs, certificates, files, image, tmp_path, caplog, caller, cause
):
    tls = None if caller == "plain" else peer_context(certificates, caller, is_server=False)
    with node(pacs, receiving_tls=server_context(*files)) as port:
        assert send(port, image, tls=tls) == [None]
        wait_for(lambda: cause in caplog.text, 20)
    assert not queued_files(tmp_path)


def test_a_plain_node_says_that_a_caller_uses_tls(node, pacs, certificates, image, caplog):
    with node(pacs) as port:
        assert send(port, image, tls=peer_context(certificates, "pacs", is_server=False)) == [None]
        wait_for(lambda: "it uses TLS, and the node does not" in caplog.text, 20)


@pytest.mark.parametrize(
    ("shown", "cause"),
    [("stranger", "self-signed"), ("elsewhere", "address mismatch"), (None, "fails TLS")],
)
def test_results_go_only_to_a_pacs_that_proves_its_name(
    node, certificates, files, image, tmp_path, caplog, shown, cause
):
    tls = shown and peer_context(certificates, shown, is_server=True)
    with (
        closing(Pacs(tls=tls).come_up()) as pacs,
        node(pacs, sending_tls=client_context(*files)) as port,
    ):
        assert send(port, image) == [0]
        wait_for(lambda: "Results are kept" in caplog.text)
    assert cause in caplog.text
    assert (pacs.deliveries, len(queued_files(tmp_path))) == ([], 4)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("node.crt", "pacs.key", "ca.crt"), "its private key"),
        (("node.crt", "locked.key", "ca.crt"), "needs a password"),
        (("node.crt", "node.key", "node.key"), "holds no PEM certificate"),
        (("absent.crt", "node.key", "ca.crt"), "Cannot read .*absent.crt"),
    ],
)
def test_a_wrong_file_is_named(certificates, names, message):
    lock = "openssl pkey -in node.key -out locked.key -aes128 -passout pass:word"
    subprocess.run(lock.split(), cwd=certificates, check=True)
    with pytest.raises(OculiError, match=message):
        server_context(*(certificates / name for name in names))
