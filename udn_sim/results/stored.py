"""What every kind of result shares: a directory with a summary and Parquet tables."""

from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.parquet as pq

from udn_sim.errors import InputError
from udn_sim.results.directory import read_summary


def open_parquet(path: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(path)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path.parent}: {path.name} is missing or damaged: {error}") from None


def read_parquet(path: Path) -> pa.Table:
    with open_parquet(path) as file:
        return file.read()


class StoredResult:
    kind: ClassVar[str]
    """As its summary states it."""

    def __init__(self, directory: Path, keep_alive: object = None) -> None:
        """`keep_alive` is the owner of a temporary directory, which must last as long as the result."""
        self.directory = directory.absolute()
        self.summary: dict[str, Any] = read_summary(directory)
        self._keep_alive = keep_alive
