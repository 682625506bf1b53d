"""SPIR-V: its grammar, assembler, disassembler and validator."""
