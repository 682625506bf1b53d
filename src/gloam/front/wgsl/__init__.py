"""WGSL, as the specification defines it. `program.analyse` is the way in."""
