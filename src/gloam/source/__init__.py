"""Files, spans, diagnostics and their rendering, limits."""
