"""Passes from one module to another."""
