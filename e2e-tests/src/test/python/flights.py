"""Prints what PyIceberg finds in the flights table whose directory is the argument."""

import json
import sys
from pathlib import Path

import pyarrow.compute as pc
from pyiceberg.table import StaticTable

ONE_DAY = "time_hour >= '2013-07-04T00:00:00+00:00' AND time_hour < '2013-07-05T00:00:00+00:00'"


def describe(directory: Path) -> dict[str, object]:
    version = (directory / "metadata/version-hint.text").read_text()
    table = StaticTable.from_metadata(f"{directory}/metadata/v{version}.metadata.json")
    rows = table.scan().to_arrow()
    hours = pc.unique(rows["time_hour"]).to_pylist()
    one_day = table.scan(row_filter=ONE_DAY)
    return {
        "rows": rows.num_rows,
        "distance": pc.sum(rows["distance"]).as_py(),
        "delay": pc.sum(rows["dep_delay"]).as_py(),
        "null_delays": rows["dep_delay"].null_count,
        "days": len({hour.date() for hour in hours}),
        "hours": len(hours),
        "one_day_rows": one_day.to_arrow().num_rows,
        "one_day_files": sorted(task.file.file_path for task in one_day.plan_files()),
    }


if __name__ == "__main__":
    print(json.dumps(describe(Path(sys.argv[1]))))
