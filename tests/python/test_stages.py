"""The stages of a cluster, run in this process, must give the answers of one machine."""

import json
import random

import pytest
import sqlc
from sqlc import _native
from sqlc.spark import _blocks, _explain, _tasks

TABLES = {
    "a": """SELECT id, nullif(id % 37, 5) AS k, nullif('w' || id % 11, 'w3') AS s,
              CAST(id / 7 AS DECIMAL(9, 2)) AS d, CAST(id % 5 - 2 AS DOUBLE) * 0 AS zero
            FROM range(600) t(id)""",
    "b": "SELECT id, nullif(id % 50 + 20, 25) AS k, 'w' || id % 13 AS s FROM range(90) t(id)",
    "huge": "SELECT if(id < 50, 1, -1) * 9000000000000000000 AS v FROM range(100) t(id)",
    "nothing": "SELECT id, id AS k FROM range(0) t(id)",
}

JOINS = ["", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"]
CONDITIONS = [
    "x.k = y.k",
    "x.k <=> y.k",
    "x.k = y.k AND x.id < y.id",
    "x.k + 1 = y.k",
    "x.k > 0 AND 99 DIV x.k = y.k",
    "x.k > y.k + 10",
    "CAST(x.k AS DOUBLE) = y.id",
]
FEW = "(SELECT * FROM b WHERE s = 'w1') few"
# Each has a runtime filter that must reach an earlier stage.
FILTERED = [
    f"SELECT * FROM (SELECT k, sum(d) t FROM a GROUP BY k) JOIN {FEW} USING (k)",
    f"""SELECT * FROM (SELECT k, rank() OVER (PARTITION BY k ORDER BY id) FROM a)
        JOIN {FEW} USING (k)""",
    f"""SELECT * FROM (SELECT CAST(id AS INT) n, max(s) FROM a GROUP BY 1)
        JOIN {FEW} ON n = few.id * 7""",
    f"""SELECT * FROM (SELECT id, s FROM a UNION SELECT id, s FROM text)
        JOIN {FEW} USING (id)""",
    f"SELECT * FROM (SELECT id, max(s) FROM a GROUP BY id) RIGHT JOIN {FEW} USING (id)",
    """SELECT * FROM (SELECT id, max(s) FROM a GROUP BY id)
       JOIN (SELECT max(id) id FROM memory) USING (id)""",
]
UNORDERED = [
    *(
        f"SELECT * FROM {left} x {join} JOIN {right} y ON {condition}"
        for join in JOINS
        for left, right, conditions in [
            ("a", "b", CONDITIONS),
            ("b", "a", CONDITIONS[:3]),
            ("memory", "a", CONDITIONS[:1]),
            ("b", "nothing", CONDITIONS[:1]),
        ]
        for condition in conditions
    ),
    "SELECT id FROM a WHERE k NOT IN (SELECT k FROM b)",
    "SELECT id FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 0)",
    "SELECT id, k IN (SELECT k FROM b), EXISTS (SELECT 1 FROM b WHERE b.k = a.k) FROM a",
    "SELECT id, k IN (SELECT k FROM b WHERE b.s = a.s) FROM a",
    "SELECT id, (SELECT count(*) FROM b WHERE b.k = a.k), (SELECT max(id) FROM b) FROM a",
    "SELECT id, (SELECT s FROM b WHERE b.id = a.id) FROM a",
    "SELECT b.k, count(*) FROM a LEFT JOIN b ON a.k = b.k GROUP BY b.k",
    "SELECT a.k, count(*) FROM a RIGHT JOIN b ON a.k = b.k GROUP BY a.k",
    "SELECT a.k, count(*) FROM a FULL JOIN b ON a.k = b.k GROUP BY a.k",
    "SELECT count(*) FROM a JOIN b ON a.k = b.k JOIN a c ON c.k = b.k AND c.s = a.s",
    "SELECT count(*) FROM a",
    "SELECT count(*) FROM a, b",
    "SELECT count(*), sum(k), min(k), any_value(k) FROM nothing",
    "SELECT any_value(id) FROM a WHERE id = 599",
    "SELECT sum(v), count(v) FROM huge",
    "SELECT k, count(s), sum(d), avg(d), min(s), count(*) FILTER (WHERE id > 9) FROM a GROUP BY k",
    "SELECT s, count(DISTINCT k), count(DISTINCT d), median(id) FROM a GROUP BY s",
    "SELECT k, s, grouping(k), sum(id) FROM a GROUP BY CUBE (k, s)",
    "SELECT count(*) FROM a GROUP BY zero",
    "SELECT id, rank() OVER (PARTITION BY k ORDER BY s), sum(d) OVER (ORDER BY id) FROM a",
    "SELECT k FROM a UNION SELECT k FROM b UNION ALL SELECT 7 UNION ALL SELECT max(id) FROM a",
    "SELECT k FROM a EXCEPT ALL SELECT k FROM b",
    "SELECT k FROM a INTERSECT SELECT k FROM memory",
    "SELECT count(*) FROM (SELECT * FROM a LIMIT 70 OFFSET 560)",
    "SELECT * FROM a JOIN (SELECT k FROM b ORDER BY id DESC LIMIT 40) USING (k)",
    "SELECT * FROM a DISTRIBUTE BY k SORT BY id",
    "SELECT /*+ REPARTITION(5, k) */ k, id FROM a",
    "SELECT count(*) FROM (SELECT /*+ REPARTITION(k) */ k, id FROM memory) GROUP BY k",
    "SELECT /*+ COALESCE(1) */ k, id FROM a",
    "SELECT id FROM a SORT BY s",
    "SELECT /*+ MERGE(b) */ a.id, b.id FROM a JOIN b ON a.k = b.k",
    """WITH c AS (SELECT k, sum(d) t FROM a GROUP BY k)
       SELECT * FROM c WHERE t > (SELECT avg(t) FROM c)""",
    "WITH c AS (SELECT id, rand() r FROM a) SELECT count(*) FROM c x JOIN c y USING (id, r)",
    "SELECT count(DISTINCT r) FROM (SELECT rand(1) r FROM a)",
    "SELECT count(DISTINCT r), count(DISTINCT u) FROM (SELECT rand() r, uuid() u FROM a)",
    "SELECT count(DISTINCT t) FROM (SELECT id, now() t FROM a)",
    *FILTERED,
    """WITH RECURSIVE r(n) AS (
         SELECT min(id) FROM a UNION ALL SELECT b.id + 9 FROM r JOIN b ON n = b.id)
       SELECT * FROM r JOIN a ON n = id""",
    """SELECT DISTINCT NULL, k > 3, CAST(k AS TINYINT), CAST(d AS DECIMAL(30, 3)),
         CAST(s AS BINARY), date_add(DATE '2020-01-01', CAST(k AS INT)), timestamp_seconds(k),
         CAST(k AS FLOAT), k * INTERVAL 1 MONTH, k * INTERVAL 1 DAY FROM a""",
    "SELECT * FROM text JOIN b USING (id)",
    "SELECT k, count(*) FROM folders WHERE k > 30 GROUP BY k",
    "VALUES (1, 'one'), (2, NULL)",
]
ORDERED = [
    "SELECT id, id, s FROM a ORDER BY s DESC NULLS FIRST, id",
    "SELECT id + 1 FROM a ORDER BY k, id DESC LIMIT 9 OFFSET 12",
    "SELECT id FROM a ORDER BY id DESC LIMIT :rows",
    "SELECT id FROM (SELECT /*+ COALESCE(1) */ * FROM a) SORT BY id DESC",
]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")
    with sqlc.connect(jit="fast") as connection:
        for name, query in TABLES.items():
            connection.execute(f"COPY ({query}) TO '{folder}/{name}.parquet' (ROW_GROUP_SIZE 50)")
            connection.register(name, folder / f"{name}.parquet")
        connection.execute(f"COPY a TO '{folder}/text.csv'")
        connection.execute(f"COPY a TO '{folder}/folders' (FORMAT parquet, PARTITION_BY (k))")
        connection.register("text", folder / "text.csv").register("folders", folder / "folders")
        connection.execute("CREATE TABLE memory AS SELECT * FROM b")
        yield connection


def distribute(connection, query, tasks, explain=None):
    parameters = {"rows": 4} if ":rows" in query else None
    script = [_native.Sql(query, "<sql>", 1, 1)]
    return connection._open().native.distribute(script, tasks, 7, explain, parameters)


def plan(connection, query, tasks):
    return distribute(connection, query, tasks).stages


class Counts(dict):
    add = dict.update


def exchange(stages, counts=None):
    """Runs each task twice, on blocks that arrive in different orders."""
    blocks = []
    for number, stage in enumerate(stages):
        if not stage.program:
            blocks += _blocks.pack(stage.given, number, 0)
            continue
        work = _tasks.Work(number, stage.program, stage.inputs, {}, sent=counts)
        for task in range(stage.tasks):
            first, second = (list(work.run(task, random.sample(blocks, len(blocks)))) for _ in "12")
            assert first == second
            blocks += first
    return blocks


def run(stages):
    result = _blocks.unpack(block for block in exchange(stages) if block.stage == len(stages) - 1)
    rows = _native.StageRunner(stages[-1].program).assemble([result])
    return _native.TupleReader(rows).read(1 << 30)


@pytest.mark.parametrize(("joins", "tasks"), [("auto", 2), ("shuffle", 3), ("broadcast", 5)])
@pytest.mark.parametrize("query", UNORDERED + ORDERED)
def test_stages_give_the_local_answer(tables, query, joins, tasks):
    tables.execute(f"SET join_distribution = {joins}")
    expected = tables.execute(query, {"rows": 4} if ":rows" in query else None).fetchall()
    rows = run(plan(tables, query, tasks))
    if query in UNORDERED:
        rows, expected = sorted(rows, key=repr), sorted(expected, key=repr)
    assert rows == expected


@pytest.mark.parametrize("query", FILTERED)
def test_a_runtime_filter_reaches_an_earlier_stage(tables, query):
    tables.execute("SET join_distribution = shuffle")

    def moved_rows(disabled):
        counts = Counts()
        tables.execute(f"SET disabled_optimizations = '{disabled}'")
        exchange(plan(tables, query, 3), counts)
        return sum(amount.rows for amount in counts.values())

    assert moved_rows("runtime_filters") > 2 * moved_rows("")


def operators(node):
    return [node, *(each for child in node["inputs"] for each in operators(child))]


@pytest.mark.parametrize("nodes", [2, 5])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT /*+ leading(a shuffle b) */ * FROM a JOIN b ON a.k = b.k",
        "SELECT /*+ leading(a broadcast b) */ a.d, b.s FROM a LEFT JOIN b ON a.s = b.s",
        "SELECT /*+ leading(a shuffle b) */ a.s FROM a JOIN b ON a.id = b.id * 2 WHERE b.id < 9",
        """SELECT /*+ leading(a shuffle c broadcast b) */ a.s, c.d
           FROM a JOIN a c ON a.k = c.id JOIN b ON a.id = b.id WHERE b.s = 'w1'""",
    ],
)
def test_stages_send_the_bytes_that_explain_analyze_reports(tables, query, nodes):
    tables.execute("SET join_distribution = auto")
    query = query.replace("/*+", f"/*+ SET_VAR(cluster_nodes = {nodes})")
    modelled = []
    for node in operators(json.loads(tables.explain(query, style="json", analyze=True))["plan"]):
        if node["operator"] in ("Shuffle", "Broadcast"):
            modelled.append((node["operator"].lower(), node["actual"]["bytes"]))
        if "filter_bytes" in node["actual"]:
            modelled.append(("filter", node["actual"]["filter_bytes"]))

    stages, counts = plan(tables, query, None), Counts()
    exchange(stages, counts)
    sent = _blocks.totals(stages, counts)
    assert sorted((e.kind, e.bytes) for e in _explain.exchanges(stages, sent)) == sorted(modelled)


def test_each_task_sorts_the_rows_that_are_distributed_to_it(tables):
    stages = plan(tables, "SELECT k, id FROM a DISTRIBUTE BY k SORT BY id DESC", 3)
    blocks = [block for block in exchange(stages) if block.stage == len(stages) - 1]
    runner = _native.StageRunner(stages[-1].program)
    keys = []
    for task in range(3):
        piece = _blocks.unpack(block for block in blocks if block.sender == task)
        ks, ids = zip(*_native.TupleReader(runner.assemble([piece])).read(600), strict=True)
        assert list(ids) == sorted(ids, reverse=True)
        keys += set(ks)
    assert len(keys) == 37


def test_a_task_gives_up_rather_than_send_too_much(tables):
    (stage,) = plan(tables, "SELECT * FROM range(1000)", 1)
    runner = _native.StageRunner(stage.program)
    assert runner.run(0, [], 8000).bytes == 8000
    assert runner.run(0, [], 7999) is None


def test_a_file_is_left_alone_if_a_piece_fails(tables, tmp_path):
    stages = plan(tables, "SELECT * FROM a", 2)

    def pieces():
        yield _blocks.unpack(exchange(stages))
        raise LookupError

    with pytest.raises(LookupError):
        _native.StageRunner(stages[-1].program).write(pieces(), str(tmp_path / "a.csv"), "")
    assert not list(tmp_path.iterdir())


def test_explained_stages_name_their_inputs_and_columns(tables):
    tables.execute("SET join_distribution = shuffle")
    query = "EXPLAIN SELECT /*+ BROADCAST(nobody) */ k, sum(d) FROM a GROUP BY k"
    first, last = (stage.plan.decode() for stage in distribute(tables, query, None).stages)
    assert first.startswith("Result k, sum(d)\n└─ Shuffle by k [7 partitions]")
    assert "Scan a " in first
    assert "Scan stage 1 " in last
    assert "sum(sum(d))" in last
    assert "BROADCAST(nobody) Msg:" in last


def test_a_task_refuses_files_that_have_changed(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("x\n1\n")
    stages = plan(sqlc.connect().register("t", path), "SELECT * FROM t", 2)
    path.write_text("x\n1\n2\n")
    with pytest.raises(sqlc.OperationalError, match="other files than the query was planned for"):
        run(stages)


def test_other_statements_are_not_run(tables):
    assert plan(tables, "DROP TABLE memory", 2) == []
    assert "memory" in tables.tables()
