"""Reads the demo's table with PyIceberg and queries it in DuckDB, with no Firn and no JVM.

    pip install 'pyiceberg[pyarrow,duckdb]'
    bin/firn demo --warehouse lake
    python examples/python/demo_in_duckdb.py lake/demo/events
"""

import sys
from pathlib import Path

from pyiceberg.table import StaticTable


def main(directory: Path) -> None:
    # Given a directory, PyIceberg finds the newest metadata file by the version hint.
    table = StaticTable.from_metadata(str(directory.resolve()))

    # No column holds the hour, and yet this filter leaves one partition to read.
    scan = table.scan("event_time >= '2026-03-01T07:00:00+00:00' AND event_time < '2026-03-01T08:00:00+00:00'")
    print(f"Reading {len(list(scan.plan_files()))} of {len(list(table.scan().plan_files()))} files")

    duckdb = scan.to_duckdb("events")
    duckdb.sql(
        "SELECT url, count(*) AS views, count(DISTINCT user_id) AS visitors FROM events GROUP BY url ORDER BY views DESC"
    ).show()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
