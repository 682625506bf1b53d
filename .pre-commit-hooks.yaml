- id: gloam-check
  name: gloam check
  description: Reports the errors in WGSL, ReShade FX and SPIR-V files.
  entry: gloam check
  language: python
  files: (?i)\.(wgsl|fx|spv|spvasm)$
  require_serial: true
