"""Policies x settings x seeds, on local workers or a Dask cluster."""
