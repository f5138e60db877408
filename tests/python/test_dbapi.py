import datetime as dt
import enum
import multiprocessing
import os
import runpy
import signal
import threading
import time
from decimal import Decimal
from pathlib import Path

import numpy
import pandas
import pytest
import sqlc

ENDLESS = "SELECT max(id % 7) FROM range(1000000000000)"
EAST = dt.timezone(dt.timedelta(hours=2))


class Size(enum.IntEnum):
    LARGE = 3


def echo(connection, value):
    return connection.execute("SELECT ?", [value]).fetchone()[0]


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -7,
        2**63 - 1,
        0.1,
        float("inf"),
        "it's; ? año\0",
        b"\0\xff",
        Decimal("-0.050"),
        dt.date(1, 1, 1),
        dt.datetime(1969, 12, 31, 23, 59, 59, 1),
        dt.timedelta(-3, 5, 7),
        sqlc.Months(-14),
    ],
)
def test_values_come_back(connection, value):
    assert repr(echo(connection, value)) == repr(value)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (2**64, Decimal(2**64)),
        (Decimal("1E+3"), Decimal(1000)),
        (Size.LARGE, 3),
        (bytearray(b"a"), b"a"),
        (dt.datetime(2024, 1, 1, 1, tzinfo=EAST), dt.datetime(2023, 12, 31, 23)),
        (numpy.int8(3), 3),
        (numpy.datetime64("2024-01-01T00:00:01", "ns"), dt.datetime(2024, 1, 1, 0, 0, 1)),
        (pandas.Timestamp("2024-01-01 02:00", tz=EAST), dt.datetime(2024, 1, 1)),
        (pandas.NaT, None),
        (pandas.NA, None),
        (numpy.ma.masked, None),
        (numpy.timedelta64(2, "Y"), sqlc.Months(24)),
        (numpy.array(numpy.datetime64("2024-01-01", "ns")), dt.datetime(2024, 1, 1)),
    ],
)
def test_other_values_become_their_equals(connection, value, expected):
    assert echo(connection, value) == expected


@pytest.mark.parametrize(
    "value",
    [
        10**38,
        Decimal("0." + "1" * 39),
        Decimal("NaN"),
        pandas.Timestamp(1),
        numpy.datetime64(1, "ns"),
        dt.timedelta.max,
        dt.datetime.min.replace(tzinfo=EAST),
        [1],
        object(),
    ],
)
def test_a_value_that_would_change_is_refused(connection, value):
    with pytest.raises(sqlc.DatabaseError):
        echo(connection, value)


def test_question_marks_of_two_statements_do_not_share_values(connection):
    connection.execute("CREATE TABLE t (a INT); SET hivevar:name = t")
    script = "INSERT INTO t VALUES (?); INSERT INTO ${name} VALUES (?)"
    for run in [connection.execute, connection.explain]:
        with pytest.raises(sqlc.ProgrammingError, match="only one statement"):
            run(script, [1, 2])
        with pytest.raises(sqlc.ProgrammingError, match="no place for value 2"):
            run("INSERT INTO t VALUES (?); SELECT '?'", [1, 2])
    connection.execute("INSERT INTO t VALUES (:1); INSERT INTO t VALUES (:2)", [1, 2])
    rows = connection.execute("INSERT INTO ${name} VALUES (?); SELECT * FROM t ORDER BY a", [3])
    assert rows.fetchall() == [(1,), (2,), (3,)]


def test_rowcount_counts_changed_rows(connection):
    connection.execute("CREATE TABLE t (id INT, word STRING)")
    for sql, count in [
        ("INSERT INTO t VALUES (1, 'a'), (2, 'a'), (NULL, NULL)", 3),
        ("INSERT INTO t (id) SELECT id FROM range(10, 50010)", 50000),
        ("UPDATE t SET word = 'a' WHERE id < 12", 4),
        ("UPDATE t SET word = 'b' WHERE false", 0),
        ("UPDATE t SET id = id + 1", 50003),
        ("DELETE FROM t WHERE id > 10", 50000),
        ("INSERT OVERWRITE t SELECT * FROM t WHERE word = 'a'", 2),
        ("DELETE FROM t", 2),
        ("INSERT INTO t VALUES (1, 'a'); SET threads = 1", -1),
    ]:
        assert connection.execute(sql).rowcount == count, sql
    assert connection.executemany("INSERT INTO t VALUES (?, 'b')", [[1], [2], [3]]).rowcount == 3
    assert connection.executemany("DELETE FROM t WHERE id = ?", [[1], [3], [9]]).rowcount == 3


def test_cursors(connection):
    cursor = connection.cursor()
    cursor.execute("CREATE TABLE t (id INT, price DECIMAL(6,2))")
    assert (cursor.description, cursor.rowcount) == (None, -1)
    with pytest.raises(sqlc.ProgrammingError):
        cursor.fetchall()
    cursor.executemany("INSERT INTO t VALUES (:id, :id / 4)", ({"id": i} for i in range(20000)))
    cursor.execute("SELECT * FROM t WHERE id >= ?", (1,))
    connection.execute("DROP TABLE t")

    assert cursor.description[1] == ("price", sqlc.NUMBER, None, None, 6, 2, None)
    assert cursor.rowcount == 19999
    assert cursor.fetchone() == (1, Decimal("0.25"))
    assert cursor.fetchmany() == [(2, Decimal("0.50"))]
    assert [row[0] for row in cursor.fetchmany(2)] == [3, 4]
    assert next(cursor)[0] == 5
    assert [row[0] for row in cursor.fetchall()] == list(range(6, 20000))
    assert (cursor.fetchone(), cursor.fetchall()) == (None, [])
    assert "19999 rows (20 shown)" in repr(cursor)
    cursor.close()
    with pytest.raises(sqlc.InterfaceError):
        cursor.execute("SELECT 1")


@pytest.mark.parametrize(
    ("sql", "exception", "text"),
    [
        ("SELEC 1", sqlc.ProgrammingError, "1:1: error[syntax]"),
        ("SELECT ?", sqlc.ProgrammingError, "none was given"),
        ("SELECT 1 DIV 0", sqlc.DataError, "zero"),
        ("SELECT explode(1)", sqlc.NotSupportedError, "ARRAY"),
        ("SELECT * FROM 'missing.csv'", sqlc.OperationalError, "missing.csv"),
        ("SELECT DATE '9999-12-31' + 1", sqlc.DataError, "years 1 to 9999"),
        (
            "SELECT CAST(X'C3' AS STRING) UNION ALL SELECT CAST(X'A9' AS STRING)",
            sqlc.DataError,
            "UTF-8",
        ),
    ],
)
def test_errors(connection, sql, exception, text):
    with pytest.raises(exception) as raised:
        connection.execute(sql).fetchall()
    assert text in str(raised.value)


def test_an_unused_hint_warns_at_the_caller(connection):
    with pytest.warns(sqlc.Warning, match="not used") as caught:
        connection.execute("SELECT /*+ broadcast(nothing) */ * FROM range(3)")
    assert caught[0].filename == __file__


def test_closing_frees_a_stored_database_for_other_processes(tmp_path):
    with sqlc.connect(tmp_path / "db", threads=1) as connection:
        kept = connection.execute("CREATE TABLE t AS SELECT 1 AS x; SELECT * FROM t")
    with pytest.raises(sqlc.InterfaceError):
        connection.execute("SELECT 1")
    assert os.system(f"python -m sqlc run --db {tmp_path}/db -c 'INSERT INTO t VALUES (2)'") == 0
    assert sqlc.connect(tmp_path / "db").execute("SELECT sum(x) FROM t").fetchall() == [(3,)]
    assert kept.fetchall() == [(1,)]


def test_ctrl_c_ends_only_the_query(connection):
    # The timer's thread can run only if the query has released the GIL.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        connection.execute(ENDLESS)
    assert echo(connection, 1) == 1


def test_ctrl_c_while_waiting_spares_the_thread_whose_turn_it_is(connection):
    def run():
        with pytest.raises(sqlc.OperationalError):
            connection.execute(ENDLESS)

    def wait_for_a_turn():
        while True:
            echo(connection, 1)
            time.sleep(0.01)

    query = threading.Thread(target=run)
    query.start()
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        wait_for_a_turn()
    query.join(0.1)
    was_spared = query.is_alive()
    while query.is_alive():
        connection.interrupt()
        query.join(0.01)
    assert was_spared


def test_another_thread_interrupts(connection):
    errors = []

    def run():
        with pytest.raises(sqlc.OperationalError) as raised:
            connection.execute(ENDLESS)
        errors.append(raised)

    query = threading.Thread(target=run)
    query.start()
    assert echo(connection.connect(), 1) == 1
    while query.is_alive():
        connection.interrupt()
        time.sleep(0.001)
    assert errors[0].value.kind == "interrupted"


def count_in_child(rows):
    return sqlc.query("SELECT count(*) FROM range(?) WHERE id % 2 = 0", [rows]).fetchone()[0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_opens_its_own_connection(connection):
    connection.execute("SELECT sum(id) FROM range(1000000)")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_in_child, [1000000]).get(60) == 500000


def test_plans_and_pages_show_users_text_as_text(connection):
    sql = "SELECT '<b>\"' || id FROM range(?) WHERE id > ?"
    plan = connection.explain(sql, [9, 2], analyze=True)
    assert "6 rows" in repr(plan)
    assert "&lt;b&gt;" in plan._repr_html_()
    frame = connection.inspect(sql, [9, 2])._repr_html_()
    assert frame.count("<") == 2
    assert frame.count('"') == 6
    assert "define" in connection.compile(sql, [9, 2], emit="llvm")


def test_tuning_and_advice(connection):
    connection.execute("CREATE TABLE t AS SELECT * FROM range(100)")
    sql = "SELECT count(*) FROM t a JOIN t b ON a.id = b.id WHERE a.id > ?"
    assert connection.execute(connection.tune(sql, [9], budget=0.3).sql, [9]).fetchall() == [(90,)]
    assert "warning[" in connection.advise("SELECT * FROM t WHERE id = NULL").report


@pytest.mark.parametrize("engine", ["spark", "hive"])
def test_tuning_keeps_each_question_mark_in_its_place(connection, engine):
    connection.execute("CREATE TABLE a AS SELECT id, id % 50 AS k FROM range(3000)")
    connection.execute("CREATE TABLE b AS SELECT id FROM range(60)")
    sql = "SELECT count(*) FROM b JOIN a ON a.id > ? JOIN b c ON c.id = a.k WHERE b.id = a.k + ?"
    # With equal values, a text that swaps them gives the same rows.
    tuned = connection.tune(sql, [1, 1], engine=engine, budget=60)
    assert "? parameters" in tuned.evidence
    assert list(connection.execute(tuned.sql, [2000, 1])) == [(999,)]


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/frames.py"))
    counts = [
        line.rpartition(" ")[2]
        for line in capsys.readouterr().out.partition("shape")[0].splitlines()
    ]
    assert sum(map(int, counts)) == 40
