"""One adapter for arrays with named dimensions: netCDF, Zarr, emcee and xarray."""
