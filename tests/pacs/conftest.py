import logging
from contextlib import closing

import pytest
from pacs.certificates import make_certificates
from pacs.rig import Pacs

from oculi.pacs.node import running_node
from oculi.pacs.peers import Destination


@pytest.fixture
def pacs():
    with closing(Pacs().come_up()) as pacs:
        yield pacs


@pytest.fixture
def node(predictor, tmp_path, caplog):
    """Call it with a PACS to run a node in this process, on the queue in `tmp_path`."""
    caplog.set_level(logging.INFO, "oculi.pacs")
    return lambda pacs, **options: running_node(
        predictor,
        tmp_path,
        Destination.parse(pacs.address),
        title="OCULI",
        host="127.0.0.1",
        port=0,
        **options,
    )


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))
