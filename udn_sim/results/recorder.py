"""Rows on their way from the network to Parquet files, a batch at a time, so that memory does not grow with a run."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from udn_sim.results.summary import count_rows

BATCH_ROWS = 4000  # Few enough to be converted while still in the processor's cache.

# How the network hands a value over, and how it is stored.
_TIME, _ARMS = "microseconds", "arms"
_STORED = {_TIME: pa.float64(), _ARMS: pa.list_(pa.int32())}
_COUNT, _REAL, _TEXT, _FLAG = pa.int64(), pa.float64(), pa.string(), pa.bool_()
_PLACE = {"x_m": _REAL, "y_m": _REAL}
COLUMNS: dict[str, dict[str, Any]] = {
    "rounds": {
        "round_id": _COUNT,
        "time_s": _TIME,
        "ue": _COUNT,
        "source": _COUNT,
        **_PLACE,
        "proposed": _ARMS,
        "examined": _ARMS,
        "heard": _ARMS,
        "measurements": _COUNT,
        "cost": _REAL,
        "ended_by": _TEXT,
        "outcome": _TEXT,
        "scan_end_s": _TIME,
        "gamma": _REAL,
    },
    "handovers": {
        "round_id": _COUNT,
        "time_s": _TIME,
        "ue": _COUNT,
        "source": _COUNT,
        "target": _COUNT,
        **_PLACE,
        "source_rsrp_dbm": _REAL,
        "target_rsrp_dbm": _REAL,
        "target_load": _REAL,
        "outcome": _TEXT,
        "end_s": _TIME,
        "stay_s": _TIME,
        "short_stay": _FLAG,
        "ping_pong": _FLAG,
    },
    "link_failures": {
        "time_s": _TIME,
        "ue": _COUNT,
        "cell": _COUNT,
        **_PLACE,
        "cause": _TEXT,
        "sinr_db": _REAL,
        "failure_class": _TEXT,
        "reconnected_cell": _COUNT,
        "end_s": _TIME,
    },
    "attachments": {"time_s": _TIME, "ue": _COUNT, "cell": _COUNT},
}


class Recorder:
    """The network extends the list of a table's name by each row's values, in the order of `COLUMNS`.

    Without a folder the rows are only counted.
    """

    def __init__(self, folder: Path | None, warmup_s: float) -> None:
        self.rounds: list[Any] = []
        self.handovers: list[Any] = []
        self.link_failures: list[Any] = []
        self.attachments: list[Any] = []
        self.candidates = np.zeros((0, 0), np.int64)
        self.counts: Counter[str] = Counter()
        self._warmup_s = warmup_s
        self._writers = {
            name: pq.ParquetWriter(
                folder / f"{name}.parquet", _schema(name), use_dictionary=_text_columns(name), write_statistics=False
            )
            for name in COLUMNS
            if folder
        }

    def flush(self, at_least_rows: int = BATCH_ROWS) -> None:
        for name in COLUMNS:
            rows = getattr(self, name)
            if len(rows) >= at_least_rows * len(COLUMNS[name]):
                batch = self._batch(name, rows)
                rows.clear()
                self.counts.update(count_rows(name, batch, self._warmup_s))
                if self._writers:
                    self._writers[name].write_batch(batch)

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()

    def _batch(self, name: str, rows: list[Any]) -> pa.RecordBatch:
        columns = {column: rows[place :: len(COLUMNS[name])] for place, column in enumerate(COLUMNS[name])}
        arrays = []
        for values, kind in zip(columns.values(), COLUMNS[name].values(), strict=True):
            if kind is _TIME:
                arrays.append(pa.array(np.fromiter(values, float, len(values)) / 1e6, from_pandas=True))
            elif kind is _ARMS:
                arms = pa.array(values, _STORED[_ARMS])
                sources = np.repeat(np.array(columns["source"]), np.diff(arms.offsets))
                cells = self.candidates[sources, arms.values.to_numpy()].astype(np.int32)
                arrays.append(pa.ListArray.from_arrays(arms.offsets, cells))
            elif kind is _REAL:
                arrays.append(pa.array(np.fromiter(values, float, len(values))))
            else:
                arrays.append(pa.array(values, kind))
        return pa.record_batch(arrays, schema=_schema(name))


def _schema(name: str) -> pa.Schema:
    return pa.schema([(column, _STORED.get(kind, kind)) for column, kind in COLUMNS[name].items()])


def _text_columns(name: str) -> list[str]:
    return [column for column, kind in COLUMNS[name].items() if kind is _TEXT]
