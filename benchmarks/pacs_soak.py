"""Does each image end with one set of results, if the node is killed twice and the PACS goes down?

    python benchmarks/pacs_soak.py [--images 200]

The first kill falls after the PACS has stored an object and before it has said so. The second falls
while the PACS is down and images wait. After each, the camera sends its last images again. Every
image is another patient's and shows the example photograph, shifted. Prints JSON; the exit status
is 1 if anything is lost, doubled or misfiled.
"""

import argparse
import json
import resource
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image
from pydicom import Dataset

from oculi.example import PHOTOGRAPH

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from dicom_files import as_jpeg_baseline, patient_photograph
from pacs.rig import ONE_SET, NodeProcess, Pacs, queued_files, send, source_uid, wait_for


def make_images(count: int) -> list[Dataset]:
    """One in ten is too dark to grade, and one in ten is damaged."""
    retina = np.asarray(Image.open(PHOTOGRAPH).resize((705, 705)))
    images = []
    for number in range(count):
        pixels = np.pad(retina // (40 if number % 10 == 3 else 1), ((0, 0), (number, 0), (0, 0)))
        image = as_jpeg_baseline(
            patient_photograph(pixels, PatientID=f"P{number}", ImageLaterality="RL"[number % 2])
        )
        if number % 10 == 7:
            image.Rows += 1
        images.append(image)
    return images


def send_all(node: NodeProcess, images: list[Dataset]) -> None:
    assert send(node.port, *images) == [0] * len(images), node.log()


def soak(images: list[Dataset], pacs: Pacs, folder: Path) -> dict[str, int]:
    third = len(images) // 3
    again = max(len(images) // 20, 1)
    exits = []
    with NodeProcess(folder, pacs.address) as node:
        is_sent = False

        def kill_before_replying(event: object) -> int:
            if len(pacs.deliveries) == third:
                wait_for(lambda: is_sent)
                node.kill()
            return 0

        pacs.reply = kill_before_replying
        send_all(node, images[:third])
        is_sent = True
        wait_for(lambda: len(pacs.deliveries) > third)
        exits.append(node.process.poll())
    pacs.reply = lambda event: 0
    pacs.go_down()
    with NodeProcess(folder, pacs.address) as node:
        send_all(node, images[third - again : 2 * third])
        wait_for(lambda: "does not answer" in node.log())
    exits.append(node.process.poll())
    left_by_second_kill = len(queued_files(node.queue))
    with NodeProcess(folder, pacs.address) as node:
        send_all(node, images[2 * third - again :])
        pacs.come_up()
        wait_for(lambda: not queued_files(node.queue), 1800)
        send_all(node, images[:again])
        wait_for(lambda: not queued_files(node.queue))
    return {
        "kills": exits.count(-9),
        "resent": 3 * again,
        "files_left_by_second_kill": left_by_second_kill,
        "failed": len(list(node.queue.glob("failed/*"))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--images", type=int, default=200)
    images = make_images(parser.parse_args().images)
    with tempfile.TemporaryDirectory() as folder, closing(Pacs().come_up()) as pacs:
        figures = soak(images, pacs, Path(folder))
    sets = pacs.sets(lambda result: (source_uid(result), result.PatientID, result.StudyInstanceUID))
    expected = {
        (image.SOPInstanceUID, image.PatientID, image.StudyInstanceUID): ONE_SET for image in images
    }
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures |= {
        "images_with_one_set": sum(sets.get(key) == ONE_SET for key in expected),
        "distinct_objects": len(set(pacs.deliveries)),
        "identical_repeats": len(pacs.deliveries) - len(set(pacs.deliveries)),
        "node_cpu_seconds": round(usage.ru_utime + usage.ru_stime),
    }
    print(json.dumps(figures, indent=2))
    sys.exit(sets != expected)


if __name__ == "__main__":
    main()
