"""A finished run, read from its directory as its parts are needed."""

import html
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from udn_sim.errors import InputError, did_you_mean
from udn_sim.projection import Projection
from udn_sim.results.directory import SUMMARY
from udn_sim.results.provenance import INPUTS, SCENARIO
from udn_sim.results.scenery import Scenery
from udn_sim.results.spreadsheet import write_csv
from udn_sim.results.stored import StoredResult, open_parquet
from udn_sim.results.wording import headline, summary_rows

if TYPE_CHECKING:
    import networkx as nx

TABLES = ("cells", "ues", "neighbours", "rounds", "handovers", "link_failures", "attachments")
SCENERY, LEARNED, SUCCESS_MAP = "scenery.parquet", "learned.json", "success-map.png"
RUN_FILES = (
    *(SUMMARY, SCENARIO, INPUTS, SCENERY, LEARNED, SUCCESS_MAP),
    *(f"{table}.{suffix}" for table in TABLES for suffix in ("parquet", "csv")),
)
_MAY_BE_EMPTY = ("round_id", "reconnected_cell")
_BATCH_ROWS = 200_000


def graph_of(cells: pd.DataFrame, neighbours: pd.DataFrame) -> "nx.DiGraph":
    """An edge from each cell to each of its candidates. Nodes and edges carry the columns of their tables."""
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(cells.set_index("cell").to_dict("index").items())
    edges = neighbours.set_index(["source", "target"]).to_dict("index")
    graph.add_edges_from((*pair, columns) for pair, columns in edges.items())
    return graph


class Run(StoredResult):
    """`summary` is a dictionary, and each of `TABLES` is a pandas frame under its own name."""

    kind = "run"

    def _file(self, table: str) -> pq.ParquetFile:
        if table not in TABLES:
            raise InputError(f"there is no table '{table}'; {did_you_mean(table, TABLES)}")
        return open_parquet(self.directory / f"{table}.parquet")

    def table(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """A whole table, as stored and in order of time."""
        with self._file(name) as file:
            frame = self._frame(file.read(columns))
        order = [column for column in ("time_s", "round_id", "ue") if column in frame]
        return frame.sort_values(order, kind="stable", ignore_index=True) if "time_s" in frame else frame

    def batches(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """A table in pieces, in the order in which its rows ended: for runs that are too long to hold at once."""
        with self._file(name) as file:
            yield from map(self._frame, file.iter_batches(_BATCH_ROWS, columns=columns))

    def _frame(self, rows: pa.Table | pa.RecordBatch) -> pd.DataFrame:
        frame = rows.to_pandas()
        for column in _MAY_BE_EMPTY:
            if column in frame and frame[column].dtype.kind == "f":
                frame[column] = frame[column].astype("Int64")
        return frame

    def _located(self, name: str) -> pd.DataFrame:
        return self._in_users_terms(self.table(name))

    def _in_users_terms(self, frame: pd.DataFrame) -> pd.DataFrame:
        """With longitude and latitude, and the cells' own ids, where the scenario's files had them."""
        for column in ("source", "target", "cell") if "time_s" in frame and "id" in self.cells else ():
            if column in frame:
                frame[f"{column}_id"] = self.cells["id"].to_numpy()[frame[column]]
        if self.projection and "x_m" in frame and "lon" not in frame:
            frame[["lon", "lat"]] = self.projection.to_degrees(frame[["x_m", "y_m"]].to_numpy())
        return frame

    cells = cached_property(lambda self: self.table("cells"))
    ues = cached_property(lambda self: self.table("ues"))
    neighbours = cached_property(lambda self: self.table("neighbours"))
    attachments = cached_property(lambda self: self.table("attachments"))
    rounds = cached_property(lambda self: self._located("rounds"))
    handovers = cached_property(lambda self: self._located("handovers"))
    link_failures = cached_property(lambda self: self._located("link_failures"))

    @cached_property
    def scenery(self) -> Scenery:
        return Scenery.load(self.directory / SCENERY)

    @cached_property
    def projection(self) -> Projection | None:
        stored = self.summary["projection"]
        return Projection(**stored) if stored else None

    @cached_property
    def neighbour_graph(self) -> "nx.DiGraph":
        return graph_of(self.cells, self.neighbours)

    def write_csv(self) -> None:
        """Write each table as CSV beside its Parquet file."""
        for name in TABLES:
            path = self.directory / f"{name}.csv"
            with self._file(name) as file:
                write_csv(self._in_users_terms(self._frame(file.schema_arrow.empty_table())), path)
            for batch in self.batches(name):
                write_csv(self._in_users_terms(batch), path, append=True)

    def __repr__(self) -> str:
        lines = [f"  {name:<24}{amount:>12}{rate:>10}".rstrip() for name, amount, rate in summary_rows(self.summary)]
        return "\n".join([headline(self.summary), f"{'per UE-minute':>48}", *lines, *self.summary["notes"]])

    def _repr_html_(self) -> str:
        rows = pd.DataFrame(summary_rows(self.summary), columns=["", "in all", "per UE-minute"])
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.summary["notes"])
        return f"<p><b>{html.escape(headline(self.summary))}</b></p>{rows.to_html(index=False, border=0)}{notes}"
