"""Features that are rebuilt from a dataset's images."""
