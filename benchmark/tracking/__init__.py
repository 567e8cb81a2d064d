"""Mirrors the records into MLflow."""
