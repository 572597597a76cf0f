"""Orthanc sends the images in FOLDER/sent to a node; what it then holds is written to FOLDER/held.

Given a folder of certificates too, both directions use TLS.

Orthanc 1.10 listens on every interface, with no setting against it. So this runs in a network
namespace of its own, whose only interface is loopback.
"""

import json
import subprocess
import sys
from pathlib import Path

import httpx
from rig import NodeProcess, queued_files, wait_for

HTTP_PORT = 8042
DICOM_PORT = 4242


def start_orthanc(program, folder, node_port, certificates):
    node = {
        "AET": "OCULI",
        "Host": "127.0.0.1",
        "Port": node_port,
        "UseDicomTls": bool(certificates),
    }
    settings = {
        "DicomAet": "ARCHIVE",
        "DicomCheckCalledAet": True,
        "DicomPort": DICOM_PORT,
        "HttpPort": HTTP_PORT,
        "HttpThreadsCount": 2,
        "RemoteAccessAllowed": False,
        "StorageDirectory": str(folder / "orthanc"),
        "IndexDirectory": str(folder / "orthanc"),
        "DicomAssociationCloseDelay": 1,
        "DicomScuTimeout": 120,
        "DicomModalities": {"oculi": node},
    }
    if certificates:
        settings |= {
            "DicomTlsEnabled": True,
            "DicomTlsCertificate": f"{certificates}/pacs.crt",
            "DicomTlsPrivateKey": f"{certificates}/pacs.key",
            "DicomTlsTrustedCertificates": f"{certificates}/ca.crt",
            "DicomTlsRemoteCertificateRequired": True,
        }
    (folder / "orthanc.json").write_text(json.dumps(settings))
    return subprocess.Popen([program, folder / "orthanc.json"])


def round_trip(folder, node):
    client = httpx.Client(base_url=f"http://127.0.0.1:{HTTP_PORT}", trust_env=False, timeout=120)

    def ask(method, path, **options):
        return client.request(method, path, **options).raise_for_status()

    def is_up():
        try:
            return ask("GET", "/system")
        except httpx.TransportError:
            return None

    def forward(instances):
        assert (
            ask("POST", "/modalities/oculi/store", json=instances).json()["FailedInstancesCount"]
            == 0
        )
        wait_for(lambda: not queued_files(node.queue))

    wait_for(is_up)
    ask("POST", "/modalities/oculi/echo", json={})
    images = [
        ask("POST", "/instances", content=path.read_bytes()).json()["ID"]
        for path in folder.glob("sent/*")
    ]
    forward(images)
    overlays = ask(
        "POST", "/tools/find", json={"Level": "Instance", "Query": {"Modality": "OT"}}
    ).json()
    forward(images + overlays)  # as a rule that forwards every picture would
    (folder / "held").mkdir()
    filed = []
    for instance in set(ask("GET", "/instances").json()) - set(images):
        (folder / "held" / instance).write_bytes(ask("GET", f"/instances/{instance}/file").content)
        levels = [
            ask("GET", f"/instances/{instance}/{level}").json()
            for level in ("patient", "study", "series")
        ]
        filed.append(
            {tag: value for level in levels for tag, value in level["MainDicomTags"].items()}
        )
        filed[-1]["file"] = instance
    summary = {"filed": filed, "statistics": ask("GET", "/statistics").json(), "log": node.log()}
    (folder / "summary.json").write_text(json.dumps(summary))


def main(program, ip, folder, certificates=None):
    live = json.loads(subprocess.check_output([ip, "-json", "link", "show", "up"]))
    assert not any(live), "not in a network namespace of its own"
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    options = ["--allow", "ARCHIVE@127.0.0.1"]
    if certificates:
        for option, name in {"cert": "node.crt", "key": "node.key", "ca": "ca.crt"}.items():
            options += [f"--tls-{option}", f"{certificates}/{name}"]
    with NodeProcess(folder, f"ARCHIVE@127.0.0.1:{DICOM_PORT}", *options) as node:
        orthanc = start_orthanc(program, folder, node.port, certificates)
        try:
            round_trip(folder, node)
        finally:
            orthanc.kill()
            orthanc.wait()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), *sys.argv[4:])
