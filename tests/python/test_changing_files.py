import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet


def test_all_scans_of_a_query_read_the_same_files(tmp_path):
    rows = 3_000_000  # More than the pipe takes, so the first scan waits for this reader.
    folder = tmp_path / "t"
    folder.mkdir()
    pyarrow.parquet.write_table(pa.table({"n": pa.repeat(1, rows)}), folder / "a.parquet")
    sql = "SELECT n FROM t UNION ALL SELECT n FROM t"
    arguments = ["run", "--data", tmp_path, "--format", "csv", "-c", sql]
    with subprocess.Popen(
        [sys.executable, "-m", "sqlc", *arguments], stdout=subprocess.PIPE
    ) as run:
        assert run.stdout.read(4) == b"n\n1\n"
        pyarrow.parquet.write_table(pa.table({"n": [2]}), folder / "b.parquet")
        assert run.stdout.read().count(b"\n") == 2 * rows - 1
    assert run.returncode == 0
