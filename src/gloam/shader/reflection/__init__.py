"""What a host must know to use a shader: entry points, bindings, overrides and layouts. Only `dtypes` needs numpy."""
