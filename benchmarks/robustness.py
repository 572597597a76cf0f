"""Run the whole product on Kim's discs after altering, degrading, blending and blanking them.

    python -m benchmarks.robustness DATA [--model DIR] [--split val|test]

These are stress tests, and no evidence of accuracy. "Cleared" means the triage `routine`.
"""

from collections.abc import Iterable
from pathlib import Path

import oculi
from benchmarks import perturbations as alter
from benchmarks.counting import (
    EDEMA,
    FLAT,
    PSEUDO,
    is_cleared,
    is_edema,
    parse_options,
    print_count,
    print_heading,
)
from oculi import Record
from oculi.core.arrays import Pixels
from oculi.core.case import Case
from oculi.core.geometry import Square
from oculi.datasets.manifest import read_manifest
from oculi.io.photograph import read_photograph

DEGRADATIONS = {
    "some haze": alter.haze(0.55),
    "dense haze": alter.haze(0.3),
    "blur": alter.blur(2.5),
    "defocus": alter.blur(4.5),
    "32 colours, saved again as JPEG": alter.band(32),
    "12 colours, saved again as JPEG": alter.band(12),
    "a third of the size": alter.shrink(1 / 3),
    "a sixth of the size": alter.shrink(1 / 6),
    "glare": alter.glare,
    "a quarter of the light": alter.expose(0.25),
    "overexposure": alter.expose(1.7),
}


def pixels_of(case: Case) -> Pixels:
    return read_photograph(case.image).pixels


class Benchmark:
    def __init__(self, data: Path, predictor: oculi.Predictor, split: str) -> None:
        self.predictor = predictor
        self.kim = read_manifest(data / "kim/manifest.csv")
        self.cases = [case for case in self.kim if case.split == split]
        self.crops = [pixels_of(case) for case in self.cases]
        self.clean = self.run(self.crops)
        # Whole photographs of flat discs, from two cameras that no bundled model has seen.
        hosts = [
            pixels_of(case)
            for folder in ("fundus-oct", "ridb")
            for case in read_manifest(data / folder / "manifest.csv")[:60:5]
        ]
        found = zip(hosts, self.run(hosts), strict=True)
        self.hosts = [(pixels, record.disc) for pixels, record in found if record.disc]

    def run(self, pictures: Iterable[Pixels]) -> list[Record]:
        return list(self.predictor.predict_many(pictures))

    def of_class(self, records: list[Record], label: str) -> list[Record]:
        """`records` holds one or more passes over the cases."""
        cases = self.cases * (len(records) // len(self.cases))
        return [record for case, record in zip(cases, records, strict=True) if case.label == label]

    def palettes(self) -> dict[str, alter.Palette]:
        palettes = {}
        for label in (FLAT, EDEMA, PSEUDO):
            cases = [case for case in self.kim if (case.label, case.split) == (label, "train")]
            palettes[label] = alter.palette_of([pixels_of(case) for case in cases[::3]])
        crops = [Square.around(disc, 2.5).cut(pixels, 128) for pixels, disc in self.hosts[:12]]
        return palettes | {"another camera": alter.palette_of(crops)}

    def perturbed(self) -> None:
        changes = {f"as {name}": alter.recolour(one) for name, one in self.palettes().items()} | {
            "rescaled by 0.7": alter.rescale(0.7),
            "rescaled by 1.4": alter.rescale(1.4),
            "black border": alter.black_border,
            "mirrored": alter.mirror,
            "turned": alter.turn,
            "mildly blurred": alter.blur(1.2),
            "recompressed": alter.recompress,
        }
        results = {name: self.run(map(change, self.crops)) for name, change in changes.items()}
        everything = [record for records in results.values() for record in records]
        pairs = zip(self.clean * len(results), everything, strict=True)
        print_count("Perturbed: label unchanged", (old.label == new.label for old, new in pairs))
        print_count("Perturbed: edema cleared", map(is_cleared, self.of_class(everything, EDEMA)))
        turned = self.of_class(results["turned"], EDEMA)
        print_count("Turned by 90 degrees: edema called edema", map(is_edema, turned))
        recoloured = self.of_class(results[f"as {PSEUDO}"], EDEMA)
        print_count(
            "Edema in pseudopapilledema's palette, called that",
            (record.label == PSEUDO for record in recoloured),
        )

    def degraded(self) -> None:
        everything = []
        for name, change in DEGRADATIONS.items():
            records = self.run(map(change, self.crops))
            print_count(
                f"With {name}: edema cleared", map(is_cleared, self.of_class(records, EDEMA))
            )
            print_count(f"With {name}: flat passed", map(is_cleared, self.of_class(records, FLAT)))
            everything += records
        print_count("Degraded: edema cleared", map(is_cleared, self.of_class(everything, EDEMA)))
        print_count("Degraded: flat called edema", map(is_edema, self.of_class(everything, FLAT)))

    def blended(self) -> None:
        def blend_all(label: str, times: int) -> list[Record]:
            rows = zip(self.cases, self.crops, self.clean, strict=True)
            donors = [
                (crop, one.disc) for case, crop, one in rows if case.label == label and one.disc
            ]
            return self.run(
                alter.blend(*donor, *self.hosts[7 * number % len(self.hosts)])
                for number, donor in enumerate(donors * times)
            )

        swollen = blend_all(EDEMA, 3)
        print_count("Blended: edema called edema", map(is_edema, swollen))
        print_count("Blended: edema cleared", map(is_cleared, swollen))
        print_count("Blended: flat controls called edema", map(is_edema, blend_all(FLAT, 1)))

    def blanked(self) -> None:
        records = self.run(
            alter.blank(crop, record.disc, inpaint=number % 2 == 0)
            for number, (crop, record) in enumerate(zip(self.crops, self.clean, strict=True))
            if record.disc
        )
        print_count("Blanked discs answered ok", (record.status == "ok" for record in records))


def main() -> None:
    options = parse_options(__doc__)
    predictor = oculi.load(options.model, locator=options.locator)
    benchmark = Benchmark(options.data, predictor, options.split)
    print_heading()
    benchmark.perturbed()
    benchmark.degraded()
    benchmark.blended()
    benchmark.blanked()


if __name__ == "__main__":
    main()
