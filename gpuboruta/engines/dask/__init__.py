"""The native forest on a Dask cluster."""
