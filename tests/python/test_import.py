import subprocess
import sys

import pytest


@pytest.mark.parametrize("first", ["pyarrow", "duckdb"])
def test_sqlc_loads_after_a_package_that_uses_the_systems_libstdcxx(first):
    program = f"import {first}, sqlc; print(sqlc.query('SELECT 1').fetchall())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[(1,)]\n"
