"""Segmentation and its evidence: frames and arrays in, frames and fitted estimators out."""
