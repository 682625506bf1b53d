"""The module, its builder, its text form and its verifier."""
