"""Tests of the Python package in analysis/."""
