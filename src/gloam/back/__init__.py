"""Targets: IR to output."""
