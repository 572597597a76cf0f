"""The DICOM node, and results as DICOM objects."""
