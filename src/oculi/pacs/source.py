"""Whose image this is: the tags that its results are filed by."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pydicom
from pydicom import DataElement, Dataset
from pydicom.datadict import dictionary_VR
from pydicom.encaps import get_frame
from pydicom.uid import SecondaryCaptureImageStorage
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

import oculi.io.dicom  # noqa: F401  (keeps pydicom from quoting values in warnings)
from oculi.core.errors import UnreadableError
from oculi.core.identity import name_eye
from oculi.pacs.uids import digest, is_ours
from oculi.pipeline.predictor import Examination

MANUFACTURER = "Oculi"
EYE_WORDS = {"R": "right eye", "L": "left eye", "B": "both eyes", "": "eye not stated"}
_LATERALITIES = {"OD": "R", "OS": "L", "OU": "B", "B": "B"}

_UIDS = ("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID")
_ALWAYS_WRITTEN = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex"),
    *(
        "StudyInstanceUID",
        "StudyDate",
        "StudyTime",
        "StudyID",
        "AccessionNumber",
        "ReferringPhysicianName",
    ),
)
_WRITTEN_IF_PRESENT = (
    *(
        "SpecificCharacterSet",
        "IssuerOfPatientID",
        "IssuerOfPatientIDQualifiersSequence",
        "OtherPatientIDsSequence",
    ),
    *("PatientIdentityRemoved", "DeidentificationMethod", "DeidentificationMethodCodeSequence"),
    *("StudyDescription", "IssuerOfAccessionNumberSequence"),
)


@dataclass(frozen=True, kw_only=True)
class Source:
    filing: Dataset
    """The patient and the study, as every result repeats them."""
    sop_class: str
    instance: str
    series: str
    study: str
    eye: str
    """A key of `EYE_WORDS`."""
    patient: tuple[str, ...]
    details: dict[str, str]
    """For the head of the PDF."""
    is_own_output: bool


def read_source(file: Path | BinaryIO) -> Source:
    """Read the tags and no pixels, or raise UnreadableError."""
    try:
        return _describe(pydicom.dcmread(file, stop_before_pixels=True))
    except UnreadableError:
        raise
    except Exception as error:  # pydicom raises nearly anything on damaged bytes
        raise UnreadableError("The DICOM tags cannot be read") from error


def identify(path: Path, source: Source, examination: Examination) -> str:
    """Equal for two files only if they show the same pixels of the same eye, patient, study and instance.

    UIDs alone do not do: cameras and anonymisers reuse them. Nor do a file's bytes: a PACS adds tags and recodes.
    """
    photograph = examination.photograph
    if photograph is None:
        content: object = examination.record.reason, _hash_undecoded_pixels(path)
    elif photograph.scale > 1:  # a JPEG, whose reduced pixels vary with the model
        content = hashlib.sha256(
            get_frame(pydicom.dcmread(path).PixelData, 0, number_of_frames=1)
        ).hexdigest()
    else:
        content = photograph.pixels.shape, hashlib.sha256(photograph.pixels.tobytes()).hexdigest()
    return digest(source.patient, source.study, source.instance, source.eye, content)


def _hash_undecoded_pixels(path: Path) -> str:
    with path.open("rb") as file:
        pydicom.dcmread(file, stop_before_pixels=True)
        file.seek(12, 1)  # past the element's head, which differs between implicit and explicit VR
        return hashlib.file_digest(file, "sha256").hexdigest()


def _describe(header: Dataset) -> Source:
    filing = _copy_filing(header)  # first, while the values are still the sender's bytes
    for keyword in _UIDS:
        if not isinstance(header.get(keyword), str) or not header.get(keyword):
            raise UnreadableError(f"The image has no {keyword}")

    def text(keyword: str) -> str:
        return str(header.get(keyword) or "").strip()

    eye, name = _eye(header), text("PatientName")
    details = {
        "Patient": " = ".join(filter(None, map(_name_words, name.split("=")))),
        "Patient ID": text("PatientID"),
        "Born": _date_words(text("PatientBirthDate")),
        "Eye": EYE_WORDS[eye].capitalize(),
        "Study date": _date_words(text("StudyDate")),
        "Accession number": text("AccessionNumber"),
    }
    is_marked = (
        text("Manufacturer") == MANUFACTURER and header.SOPClassUID == SecondaryCaptureImageStorage
    )
    return Source(
        filing=filing,
        sop_class=text("SOPClassUID"),
        instance=text("SOPInstanceUID"),
        series=text("SeriesInstanceUID"),
        study=text("StudyInstanceUID"),
        eye=eye,
        patient=(
            text("PatientID"),
            text("IssuerOfPatientID"),
            name.rstrip("^= ").casefold(),
            text("PatientBirthDate"),
        ),
        details={label: value for label, value in details.items() if value},
        is_own_output=is_marked or is_ours(text("SOPInstanceUID")),
    )


def _copy_filing(header: Dataset) -> Dataset:
    """Text is copied as bytes, so that a PACS matches it even where the camera misdeclared its character set."""
    filing = Dataset()
    for keyword in (*_ALWAYS_WRITTEN, *_WRITTEN_IF_PRESENT):
        vr, element = dictionary_VR(keyword), header.get_item(keyword)
        if element is not None and element.value:
            is_text = vr in CUSTOMIZABLE_CHARSET_VR and isinstance(element.value, bytes)
            filing.add(
                DataElement(keyword, vr, element.value.rstrip(b"\0 "))
                if is_text
                else header[keyword]
            )
        elif keyword in _ALWAYS_WRITTEN:
            filing.add_new(keyword, vr, None)
    return filing


def _eye(header: Dataset) -> str:
    """Tags that contradict each other state nothing."""
    stated = [header.get("ImageLaterality"), header.get("Laterality")]
    for group in header.get("SharedFunctionalGroupsSequence") or ():
        stated += [
            anatomy.get("FrameLaterality") for anatomy in group.get("FrameAnatomySequence") or ()
        ]
    eyes = {
        _LATERALITIES.get(name_eye(value) or str(value).strip().upper(), "") for value in stated
    } - {""}
    return eyes.pop() if len(eyes) == 1 else ""


def _name_words(name: str) -> str:
    family, *rest = name.split("^")
    return ", ".join(filter(None, [family, " ".join(filter(None, rest))]))


def _date_words(date: str) -> str:
    return f"{date[:4]}-{date[4:6]}-{date[6:]}" if len(date) == 8 and date.isdigit() else date
