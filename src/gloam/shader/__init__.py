"""`check`, `parse`, `load` and `Shader`: the only place that joins the stages. Each is imported on first use."""
