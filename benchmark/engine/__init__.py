"""Brings cells up to date, in worker processes or on Dask."""
