"""A PACS, a camera and a node process, all on loopback."""

import io
import re
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager

import pydicom
from pydicom import uid
from pynetdicom import AE, evt

PDF, OVERLAY, SR = (
    uid.EncapsulatedPDFStorage,
    uid.SecondaryCaptureImageStorage,
    uid.ComprehensiveSRStorage,
)
ONE_SET = sorted([PDF, OVERLAY, SR])


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def queued_files(folder):
    return [*folder.glob("images/*"), *folder.glob("results/*")]


def source_uid(result):
    """The image that a result points at."""
    if result.SOPClassUID == SR:
        series = result.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence[0]
        return series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID
    return (result.get("SourceInstanceSequence") or result.SourceImageSequence)[
        0
    ].ReferencedSOPInstanceUID


class Pacs:
    """Keeps every delivery, repeats included. While down, it holds its port against others."""

    def __init__(self, *, classes=ONE_SET, syntax=uid.ExplicitVRLittleEndian, tls=None):
        self.deliveries = []
        self.port = 0
        self._server = None
        self._tls = tls
        self.reply = lambda event: 0
        self._entity = AE("ARCHIVE")
        self._entity.maximum_pdu_size = 0
        for sop_class in classes:
            self._entity.add_supported_context(sop_class, syntax)
        self.go_down()

    @property
    def address(self):
        return f"ARCHIVE@127.0.0.1:{self.port}"

    def come_up(self):
        self._holder.close()
        handlers = [(evt.EVT_C_STORE, self._store)]
        self._server = self._entity.start_server(
            ("127.0.0.1", self.port), block=False, ssl_context=self._tls, evt_handlers=handlers
        )
        return self

    def go_down(self):
        if self._server:
            self._server.shutdown()
        self._server, self._holder = None, socket.socket()
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._holder.bind(("127.0.0.1", self.port))
        self.port = self._holder.getsockname()[1]
        self._entity.shutdown()

    def close(self):
        self._entity.shutdown()
        self._holder.close()

    def results(self):
        """Distinct objects. Two that share a UID and differ in a byte count as two."""
        return [pydicom.dcmread(io.BytesIO(content)) for content in dict.fromkeys(self.deliveries)]

    def sets(self, key=source_uid):
        """The SOP classes stored for each image."""
        found = defaultdict(list)
        for result in self.results():
            found[key(result)].append(result.SOPClassUID)
        return {image: sorted(classes) for image, classes in found.items()}

    def _store(self, event):
        status = self.reply(event)
        if status in (0, 0xB000):
            self.deliveries.append(event.encoded_dataset())
        return status


@contextmanager
def call(port, contexts, *, title="CAMERA", tls=None):
    camera = AE(title)
    camera.acse_timeout = camera.dimse_timeout = camera.network_timeout = 120
    for sop_class, syntaxes in contexts:
        camera.add_requested_context(sop_class, syntaxes)
    association = camera.associate(
        "127.0.0.1",
        port,
        ae_title="OCULI",
        bind_address=("127.0.0.1", 0),
        tls_args=tls and (tls, "127.0.0.1"),
    )
    try:
        yield association
    finally:
        association.release()


def send(port, *images, tls=None):
    """The node's status for each image, or None where it gave none."""
    with call(
        port, {(image.SOPClassUID, image.file_meta.TransferSyntaxUID) for image in images}, tls=tls
    ) as association:
        return [
            association.send_c_store(image).get("Status") if association.is_established else None
            for image in images
        ]


class NodeProcess:
    """`oculi listen`, on a free port."""

    def __init__(self, folder, pacs, *options):
        self.queue, self._log = folder / "queue", folder / f"node-{time.monotonic_ns()}.log"
        command = [
            sys.executable,
            "-m",
            "oculi",
            "listen",
            "--pacs",
            pacs,
            "--queue",
            self.queue,
            "--port",
            "0",
        ]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen([*command, *options], stdout=log, stderr=log)

    def __enter__(self):
        try:
            self.port = int(wait_for(self._announcement)[1])
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self._log.read_text(encoding="utf-8")

    def _announcement(self):
        assert self.process.poll() is None, self.log()
        return re.search(r"Listening as OCULI on 127\.0\.0\.1, port (\d+)\.", self.log())
