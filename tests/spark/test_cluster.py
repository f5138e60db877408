"""sqlc.spark, on two executor processes."""

import contextlib
import datetime
import json
import os
import signal
import tempfile
import threading
import unittest
import warnings
from pathlib import Path
from unittest import mock

import sqlc
import sqlc.spark
from sqlc.spark import _job, _results
from sqlc.spark._session import session

from bench import cache
from bench.datasets import Dataset
from bench.peers.stored import DuckDb

TABLES = {
    "nation": "id n_nationkey, 'nation ' || id n_name FROM range(25)",
    "supplier": "id s_suppkey, id % 25 s_nationkey FROM range(100)",
    "part": "id p_partkey, if(id % 9 = 0, 'green', 'red') p_name FROM range(2000)",
    "partsupp": """id DIV 4 ps_partkey, id % 100 ps_suppkey,
        CAST(id % 77 AS DECIMAL(15, 2)) ps_supplycost FROM range(8000)""",
    "orders": """id o_orderkey, date_add(DATE '1992-01-01', CAST(id % 2400 AS INT)) o_orderdate
        FROM range(45000)""",
    "lineitem": """id DIV 4 l_orderkey, id % 8000 DIV 4 l_partkey, id % 100 l_suppkey,
        CAST(id % 50 AS DECIMAL(15, 2)) l_quantity, CAST(id AS DECIMAL(15, 2)) l_extendedprice,
        CAST(id % 9 / 100 AS DECIMAL(15, 2)) l_discount FROM range(60000)""",
}
PROFIT = """
SELECT nation, o_year, sum(amount) AS sum_profit FROM (
  SELECT /*+ leading(orders shuffle {lineitem shuffle part}
                     shuffle {supplier broadcast nation} shuffle partsupp) */
    n_name AS nation, extract(year FROM o_orderdate) AS o_year,
    l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity AS amount
  FROM part, supplier, lineitem, partsupp, orders, nation
  WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey
    AND p_partkey = l_partkey AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey
    AND p_name LIKE '%green%') AS profit
GROUP BY nation, o_year ORDER BY nation, o_year DESC"""


def descendants(process):
    children = []
    for listing in Path(f"/proc/{process}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += map(int, listing.read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def own_executors():
    found = []
    for process in descendants(os.getpid()):
        with contextlib.suppress(OSError):
            if b"ExecutorBackend" in Path(f"/proc/{process}/cmdline").read_bytes():
                found.append(process)
    return found


def operators(plan):
    return [plan, *(each for child in plan["inputs"] for each in operators(child))]


class ClusterTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        warnings.simplefilter("ignore", ResourceWarning)  # PySpark leaves its sockets to the GC.
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for name, query in TABLES.items():
            path = cls.folder / f"{name}.parquet"
            sqlc.query(f"COPY (SELECT {query}) TO '{path}' (ROW_GROUP_SIZE 1000)")
        settings = {"spark.local.dir": cls.folder, "spark.task.maxFailures": 2}
        settings["spark.sql.warehouse.dir"] = cls.folder
        settings["spark.shuffle.compress"] = False  # So that Spark's own counts can be compared.
        cls.spark = cls.enterClassContext(session("local-cluster[2,1,2048]", **settings))

    def connect(self, **settings):
        connection = self.enterContext(sqlc.connect(strict_hints=True, **settings))
        for name in TABLES:
            connection.register(name, self.folder / f"{name}.parquet")
        return connection

    def on_spark(self, query, connection):
        return sqlc.spark.sql(self.spark, query, connection=connection, tasks=2)

    def assert_local_answer(self, query, **settings):
        self.assert_answer_of(self.connect(**settings), query)

    def assert_answer_of(self, connection, query):
        rows = [tuple(row) for row in self.on_spark(query, connection).collect()]
        expected = connection.execute(query).fetchall()
        self.assertTrue(expected)
        if "ORDER BY" not in query:
            rows, expected = sorted(rows), sorted(expected)
        self.assertEqual(rows, expected)

    def test_a_hinted_tree_gives_the_local_answer(self):
        self.assert_local_answer(PROFIT)

    def test_some_benchmark_queries_give_the_local_answers(self):
        self.assertTrue(cache.install(DuckDb.packages))
        for benchmark, names in (("tpch", "q03 q13 q21"), ("tpcds", "q05 q51 q97")):
            dataset = Dataset(benchmark, 0.01)
            dataset.prepare(2)
            connection = self.enterContext(sqlc.connect())
            for table, path in dataset.tables().items():
                connection.register(table, path)
            for name in names.split():
                with self.subTest(benchmark=benchmark, query=name):
                    self.assert_answer_of(connection, dataset.queries()[name])

    def shuffled_bytes(self, job_group):
        context = self.spark.sparkContext
        context._jsc.sc().listenerBus().waitUntilEmpty()
        tracker, store = context.statusTracker(), context._jsc.sc().statusStore()
        jobs = map(tracker.getJobInfo, tracker.getJobIdsForGroup(job_group))
        stages = {stage for job in jobs for stage in job.stageIds}
        return sum(store.lastStageAttempt(stage).shuffleWriteBytes() for stage in stages)

    def test_tasks_exchange_what_explain_analyze_reports(self):
        connection = self.connect(cluster_nodes=2)
        plan = json.loads(connection.explain(PROFIT, style="json", analyze=True))["plan"]
        counted = [(each["operator"].lower(), each["actual"]) for each in operators(plan)]
        moved = [(k, a["rows"], a["bytes"]) for k, a in counted if k in ("shuffle", "broadcast")]
        filters = [actual["filter_bytes"] for _, actual in counted if "filter_bytes" in actual]
        self.assertEqual((len(moved), len(filters)), (8, 2))

        self.spark.sparkContext.setJobGroup("measured", "")
        exchanges = sqlc.spark.exchanges(self.spark, PROFIT, connection=connection)
        self.assertCountEqual([e.bytes for e in exchanges if e.kind == "filter"], filters)
        sent = [(e.kind, e.rows, e.bytes) for e in exchanges if e.kind in ("shuffle", "broadcast")]
        self.assertCountEqual(sent, moved)
        # Spark also moves each block's header, which is most of a block of few rows.
        framing = self.shuffled_bytes("measured") - sum(b for k, _, b in moved if k == "shuffle")
        self.assertTrue(0 < framing < 7 * 4 * 1024, framing)

    def test_explain_shows_what_the_stages_exchanged(self):
        query = """SELECT /*+ leading(lineitem broadcast part) */ p_name
            FROM lineitem JOIN part ON l_partkey = p_partkey WHERE p_partkey < ?"""
        text = sqlc.spark.explain(
            self.spark, query, [10], analyze=True, connection=self.connect(cluster_nodes=3)
        )
        size = 3 * (10 * (8 + 4) + 2 * len("green") + 8 * len("red"))
        self.assertIn(f"in 3 tasks\n  broadcast to stage 2  ·  10 rows, {size} bytes\n", text)
        self.assertIn("Returned 320 rows in", text)

    def job(self, query, **settings):
        return _job.Job(
            self.spark, sqlc.spark._plan(self.spark, query, None, self.connect(**settings), 2, {})
        )

    def test_a_result_reaches_the_driver_in_order_and_in_pieces(self):
        query = "SELECT l_orderkey, repeat('x', 99) FROM lineitem ORDER BY 1 DESC"
        pieces = []
        with mock.patch.object(_results, "_PIECE_BYTES", 2 << 20):
            job = self.job(query, join_distribution="shuffle")
            with mock.patch.object(
                _results._blocks, "unpack", wraps=_results._blocks.unpack
            ) as unpack:
                _results.print_to(job, "csv", pieces.append)
        self.assertGreater(unpack.call_count, 2)
        lines = b"".join(pieces).decode().splitlines()[1:]
        self.assertEqual(lines, [f"{n // 4},{'x' * 99}" for n in reversed(range(60000))])

    def test_what_proves_too_large_for_the_driver_runs_in_a_task(self):
        for query in (
            "SELECT * FROM part ORDER BY p_partkey DESC",  # In its input.
            "SELECT lpad(id, 999, '*') FROM range(99) ORDER BY id",  # In its output.
        ):
            self.assertIsNotNone(self.job(query).small_result())
            with mock.patch.object(_job, "_MOST_BYTES_ON_DRIVER", 10000):
                self.assertIsNone(self.job(query).small_result())
                self.assert_local_answer(query)

    def test_a_large_result_stays_on_the_executors(self):
        self.assert_local_answer(
            """WITH sold AS (SELECT l_orderkey, sum(l_quantity) q FROM lineitem GROUP BY 1)
               SELECT o_orderkey, q, q, o_orderdate FROM orders JOIN sold ON o_orderkey = l_orderkey
               WHERE q > (SELECT avg(q) FROM sold)""",
            join_distribution="shuffle",
        )

    def test_a_task_without_rows_still_runs(self):
        query = "SELECT count(*) FROM part WHERE p_name = 'blue' GROUP BY p_name"
        self.assert_local_answer(f"SELECT count(*) FROM ({query})", join_distribution="shuffle")

    def test_a_table_in_memory_is_broadcast(self):
        connection = self.connect(join_distribution="broadcast")
        connection.execute("CREATE TABLE odd AS SELECT 2 * id + 1 AS n FROM range(50000)")
        query = "SELECT count(*) FROM lineitem WHERE l_orderkey NOT IN (SELECT n FROM odd)"
        self.assertEqual(self.on_spark(query, connection).first()[0], 30000)

    def test_values_keep_their_types(self):
        values = """true, 1Y, 2S, 1.5F, 'ñ', X'00FF', NULL, 1.25, DATE '2024-02-29',
            INTERVAL 2 DAYS, TIMESTAMP '2024-02-29 08:05:03.25'"""
        for query in (f"SELECT {values}", f"SELECT {values} FROM nation WHERE n_nationkey = 3"):
            connection = self.connect()
            (row,) = self.on_spark(query, connection).collect()
            moment = row[-1].astimezone(datetime.UTC).replace(tzinfo=None)
            self.assertEqual((*row[:-1], moment), connection.execute(query).fetchone())

    def test_each_call_runs_anew(self):
        frames = [self.on_spark("SELECT rand() FROM nation", self.connect()) for _ in range(2)]
        self.assertNotEqual(*(frame.collect() for frame in frames))

    def test_what_spark_cannot_run_or_hold_is_refused(self):
        for query in ("DROP TABLE part", "SELECT INTERVAL 1 MONTH"):
            self.assertRaises(sqlc.NotSupportedError, self.on_spark, query, self.connect())

    def test_tasks_write_a_folder(self):
        target = self.folder / "written"
        query = "SELECT * FROM lineitem WHERE l_quantity > 10"
        connection = self.connect()
        sqlc.spark.write(self.spark, query, target, connection=connection, tasks=2)
        self.assertEqual(sorted(os.listdir(target)), ["part-00000.parquet", "part-00001.parquet"])
        written = sqlc.query("SELECT * FROM t", t=target).fetchall()
        self.assertEqual(sorted(written), sorted(connection.execute(query).fetchall()))

    def test_an_error_in_a_task_is_a_diagnostic_and_leaves_nothing(self):
        before = set(os.listdir(self.folder))
        query = "SELECT 1 DIV (o_orderkey - 14000) FROM orders"
        connection = self.connect()
        with self.assertRaises(sqlc.DataError) as locally:
            connection.execute(query)
        with self.assertRaises(sqlc.DataError) as raised:
            sqlc.spark.write(self.spark, query, self.folder / "no", connection=connection, tasks=2)
        self.assertEqual(str(raised.exception), str(locally.exception))
        self.assertEqual(set(os.listdir(self.folder)), before)

    def test_a_file_that_executors_cannot_see(self):
        # Each process has its own working folder.
        with contextlib.chdir(self.folder), self.assertRaises(sqlc.OperationalError) as raised:
            self.on_spark("SELECT * FROM '/proc/self/cwd/part.parquet'", self.connect())
        self.assertEqual(
            str(raised.exception),
            "error[io]: /proc/self/cwd/part.parquet: no such file\n"
            "  every executor must see the files under the driver's paths",
        )

    def test_zz_an_executor_may_be_killed(self):  # It comes last, as it leaves a cold executor.
        tracker = self.spark.sparkContext.statusTracker()
        killed = []
        finished = threading.Event()

        def kill_once_shuffled_rows_are_lost_with_it():
            while not finished.wait(0.01):
                jobs = map(tracker.getJobInfo, tracker.getJobIdsForGroup("killed"))
                stages = [tracker.getStageInfo(s) for job in jobs if job for s in job.stageIds]
                if sum(stage.numCompletedTasks for stage in stages if stage) >= 8:
                    killed.append(own_executors()[0])
                    os.kill(killed[0], signal.SIGKILL)
                    return

        self.spark.sparkContext.setJobGroup("killed", "")
        killer = threading.Thread(target=kill_once_shuffled_rows_are_lost_with_it)
        killer.start()
        try:
            self.assert_local_answer(PROFIT)
        finally:
            finished.set()
            killer.join()
        self.assertEqual(len(killed), 1)
        self.assertNotIn(killed[0], own_executors())
