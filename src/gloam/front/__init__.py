"""Source languages: text to checked tree to IR. They do not import one another."""
