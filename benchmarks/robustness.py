"""Run the whole product on other cameras, altered discs, blended discs and blanked discs.

    python benchmarks/robustness.py DATA [--model DIR] [--split val|test] [--left-out SITE]

Choose on `val`; `test` is for the model card. "Cleared" means status `ok` with a label other than `edema`.
"""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path

import perturbations as alter
from scipy.stats import binomtest

import oculi
from oculi import Record
from oculi.core.arrays import Pixels
from oculi.core.case import Case
from oculi.core.geometry import Square
from oculi.datasets.manifest import read_manifest
from oculi.io.photograph import read_photograph

EDEMA, FLAT, PSEUDO = "edema", "no_swelling", "pseudopapilledema"


def is_cleared(record: Record) -> bool:
    return record.status == "ok" and record.label != EDEMA


def is_edema(record: Record) -> bool:
    return record.label == EDEMA


def is_ok(record: Record) -> bool:
    return record.status == "ok"


def pixels_of(case: Case) -> Pixels:
    return read_photograph(case.image).pixels


class Benchmark:
    def __init__(self, data: Path, predictor: oculi.Predictor, split: str) -> None:
        self.data, self.predictor, self.split = data, predictor, split
        self.figures: dict[str, dict[str, float]] = {}
        self.kim = read_manifest(data / "kim/manifest.csv")
        self.cases = [case for case in self.kim if case.split == split]
        self.crops = [pixels_of(case) for case in self.cases]
        self.clean = self.run(case.image for case in self.cases)
        self.other_camera = [
            case for case in read_manifest(data / "fundus-oct/manifest.csv") if case.split == split
        ]
        self.rfmid = read_manifest(data / "rfmid2/manifest.csv")
        # Whole photographs of flat discs, from two cameras that no bundled model has seen.
        hosts = (
            self.other_camera[:12]
            + [case for case in self.rfmid if case.site == "camera_2048x1536"][:12]
        )
        self.hosts = [(pixels_of(case), self.predictor.predict(case.image).disc) for case in hosts]
        self.hosts = [(pixels, disc) for pixels, disc in self.hosts if disc]

    def run(self, sources: Iterable) -> list[Record]:
        return list(self.predictor.predict_many(sources))

    def of_class(self, records: list[Record], label: str) -> list[Record]:
        """`records` holds one or more passes over the cases."""
        return [
            record
            for n, record in enumerate(records)
            if self.cases[n % len(self.cases)].label == label
        ]

    def count(self, name: str, items: list, test: Callable = bool) -> None:
        hits, total = sum(map(test, items)), len(items)
        if total:
            low, high = binomtest(hits, total).proportion_ci(method="wilson")
            self.figures[name] = {
                "count": hits,
                "of": total,
                "low": round(low, 4),
                "high": round(high, 4),
            }
            print(
                f"| {name} | {hits} of {total} | {hits / total:.1%} | {low:.1%} to {high:.1%} |",
                flush=True,
            )

    def own_hospital(self) -> None:
        pairs = list(zip(self.cases, self.clean, strict=True))
        self.count("Kim: plain accuracy", [case.label == record.label for case, record in pairs])
        self.count("Kim: answered ok", self.clean, is_ok)
        self.count(
            "Kim: accuracy among ok",
            [case.label == record.label for case, record in pairs if is_ok(record)],
        )
        self.count("Kim: edema called edema", self.of_class(self.clean, EDEMA), is_edema)
        self.count("Kim: edema cleared", self.of_class(self.clean, EDEMA), is_cleared)

    def perturbed(self) -> None:
        palettes = {
            label: alter.palette_of(
                [pixels_of(c) for c in self.kim if (c.label, c.split) == (label, "train")][::3]
            )
            for label in (FLAT, EDEMA, PSEUDO)
        }
        palettes["another camera"] = alter.palette_of(
            [Square.around(d, 2.5).cut(p, 128) for p, d in self.hosts[12:]]
        )
        changes = {
            f"recoloured as {name}": alter.recolour(palette) for name, palette in palettes.items()
        } | {
            "rescaled by 0.7": alter.rescale(0.7),
            "rescaled by 1.4": alter.rescale(1.4),
            "black border": alter.black_border,
            "mirrored": alter.mirror,
            "mildly blurred": alter.blur(1.2),
            "recompressed": alter.recompress,
        }
        results = {name: self.run(map(change, self.crops)) for name, change in changes.items()}
        unchanged = []
        for name, records in results.items():
            unchanged += (
                same := [a.label == b.label for a, b in zip(self.clean, records, strict=True)]
            )
            self.count(f"Label unchanged: {name}", same)
        everything = [record for records in results.values() for record in records]
        self.count("Perturbed: label unchanged", unchanged)
        self.count("Perturbed: edema cleared", self.of_class(everything, EDEMA), is_cleared)
        recoloured = self.of_class(results[f"recoloured as {PSEUDO}"], EDEMA)
        self.count(
            "Edema in pseudopapilledema's palette called that",
            recoloured,
            lambda r: r.label == PSEUDO,
        )

    def blended(self) -> None:
        def blend_all(label: str, times: int) -> list[Record]:
            rows = zip(self.cases, self.crops, self.clean, strict=True)
            donors = [
                (crop, record.disc)
                for case, crop, record in rows
                if case.label == label and record.disc
            ]
            return self.run(
                alter.blend(*d, *self.hosts[7 * n % len(self.hosts)])
                for n, d in enumerate(donors * times)
            )

        swollen, controls = blend_all(EDEMA, 3), blend_all(FLAT, 1)
        self.count("Blended: edema called edema", swollen, is_edema)
        self.count("Blended: edema cleared", swollen, is_cleared)
        self.count("Blended: flat controls called edema", controls, is_edema)

    def obscured(self) -> None:
        found = [
            (crop, record.disc)
            for crop, record in zip(self.crops, self.clean, strict=True)
            if record.disc
        ]
        blanked = self.run(
            alter.blank(crop, disc, inpaint=n % 2 == 0) for n, (crop, disc) in enumerate(found)
        )
        self.count("Blanked discs answered ok", blanked, is_ok)
        for name, change in {"Hazy": alter.haze, "Defocused": alter.blur(4.5)}.items():
            records = self.run(map(change, self.crops))
            self.count(f"{name} discs answered ok", records, is_ok)
            self.count(f"{name} flat discs called edema", self.of_class(records, FLAT), is_edema)

    def other_cameras(self, left_out: list[str]) -> None:
        cameras = {"fundus-oct": self.other_camera}
        for case in self.rfmid:
            if case.label == FLAT:
                cameras.setdefault(f"RFMiD 2 {case.site}", []).append(case)
        for case in read_manifest(self.data / "discs/manifest.csv"):
            is_severe = case.columns["finding"] in (
                "dr_grade_3",
                "dr_grade_4",
            )  # some of these are swollen
            if case.site in left_out and case.split in ("train", self.split) and not is_severe:
                is_atrophic = (
                    case.columns["finding"] == "pathologic_myopia"
                )  # a new disease as well as a new camera
                cameras.setdefault(case.site + ", pathologic myopia" * is_atrophic, []).append(case)
        for name, cases in cameras.items():
            records = self.run(case.image for case in cases)
            self.count(f"{name}: flat called edema", records, is_edema)
            self.count(f"{name}: flat passed as ok", records, is_cleared)
        swollen = self.run(case.image for case in self.rfmid if case.label == EDEMA)
        for label in (EDEMA, PSEUDO, FLAT, None):
            self.count(
                f"RFMiD 2: edema called {label or 'ungradable'}",
                [r.label == label for r in swollen],
            )
        self.count("RFMiD 2: edema cleared", swollen, is_cleared)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="disc-edema")
    parser.add_argument("--locator", default="disc-locator")
    parser.add_argument("--split", choices=("val", "test"), default="val")
    parser.add_argument(
        "--left-out", action="append", default=[], help="a site of discs/ that the model never saw"
    )
    parser.add_argument("--json", type=Path, help="also save the figures here")
    options = parser.parse_args()

    benchmark = Benchmark(
        options.data, oculi.load(options.model, locator=options.locator), options.split
    )
    print("| Measure | Count | Share | 95% interval |\n|---|---|---|---|")
    benchmark.own_hospital()
    benchmark.perturbed()
    benchmark.blended()
    benchmark.obscured()
    benchmark.other_cameras(options.left_out)
    if options.json:
        options.json.write_text(json.dumps(benchmark.figures, indent=2))


if __name__ == "__main__":
    main()
