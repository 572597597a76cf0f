"""The image that results are made for: the tags that they are filed by."""

from dataclasses import dataclass

from pydicom import DataElement, Dataset
from pydicom.datadict import dictionary_VR
from pydicom.uid import SecondaryCaptureImageStorage
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from oculi.core.errors import UnreadableError
from oculi.core.identity import ConflictError, Identity
from oculi.io.dicom import number_of_frames, read_identity, read_tags
from oculi.io.files import File, open_file
from oculi.pacs.uids import is_ours

MANUFACTURER = "Oculi"

_REQUIRED_UIDS = ("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID")
_ALWAYS_COPIED = (
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "PatientSex",
    "StudyInstanceUID",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "AccessionNumber",
    "ReferringPhysicianName",
)
_COPIED_IF_PRESENT = (
    "SpecificCharacterSet",
    "IssuerOfPatientID",
    "IssuerOfPatientIDQualifiersSequence",
    "OtherPatientIDsSequence",
    "PatientIdentityRemoved",
    "DeidentificationMethod",
    "DeidentificationMethodCodeSequence",
    "StudyDescription",
    "IssuerOfAccessionNumberSequence",
)


@dataclass(frozen=True, kw_only=True)
class SourceImage:
    """The tags of a DICOM image that has the UIDs to file a result under."""

    header: Dataset
    filing: Dataset
    """The patient and the study, as every result repeats them."""
    identity: Identity

    def text(self, keyword: str) -> str:
        """A tag's value, or nothing if the image lacks it."""
        return str(self.header.get(keyword) or "").strip()

    @property
    def sop_class(self) -> str:
        return self.text("SOPClassUID")

    @property
    def instance(self) -> str:
        return self.text("SOPInstanceUID")

    @property
    def frames(self) -> int:
        """Ask only of an image whose pixels were read: a damaged one may state no number."""
        return number_of_frames(self.header)

    @property
    def is_own_output(self) -> bool:
        is_overlay = self.sop_class == SecondaryCaptureImageStorage
        return is_ours(self.instance) or (is_overlay and self.text("Manufacturer") == MANUFACTURER)

    def laterality(self, eye: str | None) -> str:
        """DICOM's code for an eye that has been settled. A picture of both eyes keeps its `B`."""
        if eye:
            return {"OD": "R", "OS": "L"}[eye]
        return "B" if self.text("ImageLaterality") == "B" else ""


def read_source(file: File) -> SourceImage:
    """Read the tags and no pixels, or raise UnreadableError."""
    try:
        with open_file(file) as opened:
            header = read_tags(opened)
        filing = _copy_filing(header)  # first, while the values are still the sender's bytes
        for keyword in _REQUIRED_UIDS:
            if not isinstance(header.get(keyword), str) or not header.get(keyword):
                raise UnreadableError(f"The image has no {keyword}")
        return SourceImage(header=header, filing=filing, identity=_undisputed_identity(header))
    except UnreadableError:
        raise
    except Exception as error:  # pydicom raises nearly anything on damaged bytes
        raise UnreadableError("The DICOM tags cannot be read") from error


def _undisputed_identity(header: Dataset) -> Identity:
    """An image whose tags are unclear is still answered: its record is an error that says why."""
    try:
        return read_identity(header)
    except ConflictError as conflict:
        return conflict.agreed
    except UnreadableError:
        return Identity()


def _copy_filing(header: Dataset) -> Dataset:
    """Text is copied as bytes, so that a PACS matches it even in a misdeclared character set."""
    filing = Dataset()
    for keyword in (*_ALWAYS_COPIED, *_COPIED_IF_PRESENT):
        vr = dictionary_VR(keyword)
        raw = header.get_item(keyword)
        if raw is None or not raw.value:
            if keyword in _ALWAYS_COPIED:
                filing.add_new(keyword, vr, None)
        elif vr in CUSTOMIZABLE_CHARSET_VR and isinstance(raw.value, bytes):
            filing.add(DataElement(keyword, vr, raw.value.rstrip(b"\0 ")))
        else:
            filing.add(header[keyword])
    return filing
