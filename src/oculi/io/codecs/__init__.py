"""Compressed streams to samples, whether they stand alone or lie inside DICOM or PDF."""
