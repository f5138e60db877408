"""Plans rest on what Parquet files claim, and check it against each value that they read."""

import math
import struct

import duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest

GROUPS = "SELECT n, count(*) FROM t GROUP BY n ORDER BY n"


def write(path, edits=(), *, use_dictionary=True, **columns):
    """Each edit replaces bytes of the footer."""
    pyarrow.parquet.write_table(pa.table(columns), path, use_dictionary=use_dictionary)
    data = path.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = data[start:]
    for old, new in edits:
        assert old in footer
        footer = footer.replace(old, new)
    path.write_bytes(data[:start] + footer)
    return path


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_a_value_outside_the_bounds_counts(connection, tmp_path, use_dictionary):
    lower_maximum = (struct.pack("<q", 987654321), struct.pack("<q", 8))
    values = [7, 8, 987654321, 7]
    path = write(tmp_path / "t.parquet", [lower_maximum], use_dictionary=use_dictionary, n=values)
    connection.register("t", path)
    assert connection.execute(GROUPS).fetchall() == [(7, 2), (8, 1), (987654321, 1)]
    assert connection.execute("SELECT max(n) FROM t").fetchall() == [(987654321,)]
    report = "\n".join(line for (line,) in connection.execute(f"EXPLAIN ANALYZE {GROUPS}"))
    assert "3 rows" in report
    assert "hash" in report
    assert "<iframe" in connection.inspect(GROUPS)._repr_html_()
    tuned = connection.tune("SELECT count(*) FROM t a JOIN t b USING (n)", budget=60)
    assert connection.execute(tuned.sql).fetchall() == [(6,)]


def test_a_null_that_the_footer_denies_counts(connection, tmp_path):
    # The count follows the minimum, as a zigzag number.
    minimum = struct.pack("<q", 7)
    no_nulls = (minimum + b"\x16\x02", minimum + b"\x16\x00")
    connection.register("t", write(tmp_path / "t.parquet", [no_nulls], n=[7, None, 8]))
    assert connection.execute(GROUPS).fetchall() == [(None, 1), (7, 1), (8, 1)]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_query_that_restarts_writes_its_rows(connection, tmp_path, threads):
    lower_maximum = (struct.pack("<q", 987654321), struct.pack("<q", 8))
    connection.register("t", write(tmp_path / "t.parquet", [lower_maximum], n=[7, 987654321, 7]))
    connection.execute(f"SET threads = {threads}")
    connection.execute(f"COPY ({GROUPS}) TO '{tmp_path}/out.csv'")
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == ["7,2", "987654321,1"]


def test_a_kept_plan_follows_its_files(connection, tmp_path):
    query = "SELECT s, sum(n) FROM t WHERE s >= ? GROUP BY s ORDER BY s"
    write(tmp_path / "1.parquet", n=[1, 2, 3], s=["a", "c", "c"])
    connection.register("t", tmp_path)
    for least, expected in [("b", [("c", 5)]), ("a", [("a", 1), ("c", 5)]), ("d", [])]:
        assert connection.execute(query, [least]).fetchall() == expected
    write(tmp_path / "2.parquet", n=[1000, None], s=["b", "d"])
    for _ in range(2):
        assert connection.execute(query, ["b"]).fetchall() == [("b", 1000), ("c", 5), ("d", None)]


def test_a_kept_plan_that_read_nothing_follows_its_files(connection, tmp_path):
    query = "SELECT count(*) FROM t WHERE s = ?"
    write(tmp_path / "1.parquet", s=["a", "c"])
    connection.register("t", tmp_path)
    for _ in range(2):
        assert connection.execute(query, ["b"]).fetchall() == [(0,)]
    write(tmp_path / "2.parquet", s=["b"])
    assert connection.execute(query, ["b"]).fetchall() == [(1,)]


@pytest.mark.parametrize("writer", ["pyarrow", "sqlc"])
def test_texts_that_outgrow_a_dictionary_count(connection, tmp_path, writer):
    path = tmp_path / "t.parquet"
    texts = pa.table({"s": [f"{number:0>100}" for number in range(10_000)]})
    if writer == "pyarrow":
        pyarrow.parquet.write_table(texts, path, dictionary_pagesize_limit=1000)
    else:
        connection.register("texts", texts)
        connection.execute(f"COPY texts TO '{path}'")
    connection.register("t", path)
    for condition in ["s = lpad('9999', 100, '0')", "s LIKE '%9999'", "s > lpad('9998', 100, '0')"]:
        assert connection.execute(f"SELECT count(*) FROM t WHERE {condition}").fetchall() == [(1,)]


def test_a_null_counts_in_a_column_that_is_decoded_on_demand(connection, tmp_path):
    minimum = struct.pack("<q", 7)
    no_nulls = (minimum + b"\x16\x02", minimum + b"\x16\x00")
    keys = range(100, 60_100)
    values = [None if key == 5000 else 7 for key in keys]
    connection.register("t", write(tmp_path / "t.parquet", [no_nulls], k=keys, n=values))
    query = "SELECT count(*), count(n) FROM t WHERE reverse(CAST(k AS STRING)) = '0005'"
    assert "on demand" in str(connection.explain(query))
    assert connection.execute(query).fetchall() == [(1, 0)]


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb"])
def test_a_nan_is_found_whatever_the_bounds(connection, tmp_path, writer):
    path = tmp_path / "t.parquet"
    numbers = pa.table({"x": [math.nan if n == 5 else float(n) for n in range(8192)]})
    if writer == "pyarrow":
        pyarrow.parquet.write_table(numbers, path, row_group_size=2048)
    else:
        duckdb.from_arrow(numbers).write_parquet(str(path), row_group_size=2048)
    assert pyarrow.parquet.read_metadata(path).num_row_groups > 1
    connection.register("t", path)
    top = connection.execute("SELECT CAST(x AS STRING) FROM t ORDER BY t.x DESC LIMIT 2")
    assert top.fetchall() == [("NaN",), ("8191.0",)]
    assert connection.execute("SELECT count(*) FROM t WHERE x > 8190").fetchall() == [(2,)]
