"""The rules of single instructions that a signature row cannot state. Each module lists its own in `RULES`."""
