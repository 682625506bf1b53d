"""Interned types, memory layout, constants, the operation table, folding and overload matching."""
