"""Small DICOM photographs for tests."""

import io

import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate


def make_dicom(pixels, *, photometric="RGB", bits=8, **tags):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    dataset.set_pixel_data(pixels, photometric, bits)
    dataset.update(tags)
    return dataset


def as_jpeg_baseline(dataset):
    """Recode as most cameras send it: JPEG, YBR_FULL_422."""
    jpeg = io.BytesIO()
    Image.fromarray(dataset.pixel_array).save(jpeg, "JPEG", quality=95, subsampling="4:2:2")
    dataset.PixelData = encapsulate([jpeg.getvalue()])
    dataset["PixelData"].VR = "OB"
    dataset.PhotometricInterpretation = "YBR_FULL_422"
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    return dataset


def wrapping(stream, syntax, like, **tags):
    """An object with the tags for the pixels `like`, around a stream that is taken as it is."""
    dataset = make_dicom(like, **tags)
    dataset.PixelData = encapsulate([bytes(stream)])
    dataset["PixelData"].VR = "OB"
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def to_bytes(dataset):
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def patient_photograph(pixels, **tags):
    """A photograph with the patient, study and eye that a camera fills in."""
    usual = {
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientName": "Müller^Zoë",
        "PatientID": "MRN-4711",
        "PatientBirthDate": "19800229",
        "PatientSex": "F",
        "StudyDate": "20240611",
        "StudyTime": "101500",
        "StudyID": "77",
        "AccessionNumber": "ACC-90210",
        "Modality": "OP",
        "ImageLaterality": "L",
    }
    return make_dicom(pixels, **usual | tags)
