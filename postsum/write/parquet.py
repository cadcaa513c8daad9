import polars as pl


def write_by_columns(columns, length, metadata, file):
    pl.DataFrame(list(columns)).write_parquet(file, metadata=metadata, statistics=False)
