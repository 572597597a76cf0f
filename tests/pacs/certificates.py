"""A hospital's certificate authority and another one, made with the openssl command."""

import ssl
import subprocess

from pacs.programs import find_program


def make_certificates(folder):
    """NAME.crt and NAME.key for `ca`, for those that it signs, and for a self-signed `stranger`."""

    def make(name, *options):
        command = [find_program("openssl", "openssl"), "req", "-x509", "-noenc", "-days", "2"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", f"/CN={name}"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.crt", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    here = ["-addext", "subjectAltName=IP:127.0.0.1"]
    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    make("ca")
    make("stranger", *here)
    make("node", *signed, *here)
    make("pacs", *signed, *here)
    make("elsewhere", *signed, "-addext", "subjectAltName=DNS:elsewhere.example")
    return folder


def peer_context(folder, name, *, is_server):
    """Trusts `ca`, and shows the named certificate, if any."""
    purpose = ssl.Purpose.CLIENT_AUTH if is_server else ssl.Purpose.SERVER_AUTH
    context = ssl.create_default_context(purpose, cafile=folder / "ca.crt")
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_mode = ssl.CERT_REQUIRED
    if name:
        context.load_cert_chain(folder / f"{name}.crt", folder / f"{name}.key")
    return context
