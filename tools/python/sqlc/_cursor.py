from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from sqlc import _frames, _native
from sqlc._errors import InterfaceError, ProgrammingError
from sqlc._values import Parameters

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from sqlc._connection import Connection

type Row = tuple[Any, ...]
type Description = tuple[str, str, None, None, int | None, int | None, None]

_SHOWN_ROWS = 20


class Cursor:
    """Runs statements, and holds the latest result, which stays valid whatever else runs."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self._closed = False
        self._rows: _native.Rows | None = None
        self._reader: _native.TupleReader | None = None
        self._changed: int | None = None

    def execute(self, sql: str, parameters: Parameters = None) -> Self:
        """Runs any number of statements. `?` takes from a sequence, and `:name` from a mapping."""
        native, statement = self._begin(sql)
        rows = native.execute(statement, parameters)
        if rows.has_columns():
            self._rows = rows
        self._changed = rows.changed()
        return self

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> Self:
        """An INSERT ... VALUES adds all its rows at once, or none."""
        if hasattr(parameter_sets, "columns") and hasattr(parameter_sets, "__arrow_c_stream__"):
            raise ProgrammingError(
                "iterating over a frame gives its columns, not its rows: "
                "register it, and use INSERT ... SELECT"
            )
        native, statement = self._begin(sql)
        self._changed = native.execute_many(statement, parameter_sets).changed()
        return self

    @property
    def description(self) -> list[Description] | None:
        if self._rows is None:
            return None
        return [_describe(name, type_name) for name, type_name in self._rows.columns()]

    @property
    def rowcount(self) -> int:
        """The rows of the result, or those that were inserted, updated or deleted, or else -1."""
        if self._rows is not None:
            return len(self._rows)
        return -1 if self._changed is None else self._changed

    def fetchone(self) -> Row | None:
        rows = self._read(1)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._read(max(self.arraysize if size is None else size, 0))

    def fetchall(self) -> list[Row]:
        return self._read(sys.maxsize)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """All of the result, whatever has been fetched, without a copy."""
        return self._result().stream()

    def to_arrow(self) -> pyarrow.Table:
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(self).read_all()

    def to_pandas(self) -> pandas.DataFrame:
        return _frames.to_pandas(self.to_arrow())

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self)

    def close(self) -> None:
        self._closed = True
        self._rows = self._reader = None

    def setinputsizes(self, sizes: object) -> None:
        """DB-API allows this to do nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """DB-API allows this to do nothing."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        if rows := self._read(1):
            return rows[0]
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._rows is None:
            return "<sqlc.Cursor without a result>"
        width = shutil.get_terminal_size((120, 24)).columns
        return self._rows.to_string("table", width, _SHOWN_ROWS).removesuffix("\n")

    def _begin(self, sql: str) -> tuple[_native.Connection, _native.Statement]:
        self._check_open()
        self._rows = self._reader = self._changed = None
        return self.connection._prepare(sql)

    def _check_open(self) -> None:
        if self._closed:
            raise InterfaceError("the cursor is closed")

    def _result(self) -> _native.Rows:
        if self._rows is None:
            self._check_open()
            raise ProgrammingError("there is no result to fetch")
        return self._rows

    def _read(self, count: int) -> list[Row]:
        if self._reader is None:
            self._reader = _native.TupleReader(self._result())
        return self._reader.read(count)


def _describe(name: str, type_name: str) -> Description:
    if not type_name.startswith("decimal("):
        return name, type_name, None, None, None, None, None
    precision, scale = type_name.removeprefix("decimal(").removesuffix(")").split(",")
    return name, type_name, None, None, int(precision), int(scale), None
