"""Compares a database with its mirror.

    mirror.py DATABASE_URL DIRECTORY
    mirror.py DATABASE_URL PREFIX_OF_TABLE_NAMES CATALOG_PROPERTIES_AS_JSON

Answers each line with the first difference, or with "equal". A table that cannot be read, or that
has a key twice or one of Debezium's placeholders, ends the program: those are wrong at any moment.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import psycopg2
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable, Table

COLUMNS = """
    SELECT table_name, column_name, data_type FROM information_schema.columns
    WHERE table_schema = 'public' ORDER BY table_name, ordinal_position
"""
MIRROR_COLUMNS = {"_source_position", "_source_step", "_source_sent_ms"}

# Finds the mirror of the database's table with this name.
type Finder = Callable[[str], Table | None]


def comparable(value: Any, data_type: str) -> Any:
    """The value, in one form whichever of the two libraries has read it."""
    if value is None:
        return None
    match data_type:
        case "numeric":
            return Decimal(value)
        case "jsonb":
            return json.dumps(json.loads(value) if isinstance(value, str) else value, sort_keys=True)
        case "uuid":
            return str(value)
        case "bytea":
            return bytes(value)
        case "ARRAY":
            return tuple(value)
        case _:
            return value


def counted(rows: Iterable[Iterable[Any]], types: Iterable[str]) -> Counter[tuple[Any, ...]]:
    return Counter(tuple(map(comparable, row, types)) for row in rows)


def in_directory(directory: Path) -> Finder:
    def find(name: str) -> Table | None:
        hint = directory / name / "metadata" / "version-hint.text"
        if not hint.exists():
            return None
        return StaticTable.from_metadata(str(hint.with_name(f"v{hint.read_text().strip()}.metadata.json")))

    return find


def in_catalog(prefix: str, properties: dict[str, str]) -> Finder:
    catalog = load_catalog("lake", **properties)
    return lambda name: catalog.load_table(prefix + name)


def read_mirror(name: str, table: Table | None) -> list[dict[str, Any]]:
    if table is None:
        return []
    rows: list[dict[str, Any]] = table.scan().to_arrow().to_pylist()
    if key := table.schema().identifier_field_names():
        assert len({tuple(row[column] for column in key) for row in rows}) == len(rows), f"{name} has a key twice"
    assert "__debezium_unavailable_value" not in repr(rows), f"{name} has a placeholder"
    return rows


def differences(cursor: Any, find: Finder) -> Iterable[str]:
    tables: dict[str, dict[str, str]] = {}
    cursor.execute(COLUMNS)
    for table, column, data_type in cursor.fetchall():
        tables.setdefault(table, {})[column] = data_type
    for table, columns in tables.items():
        cursor.execute(f"SELECT {', '.join(columns)} FROM {table}")
        source = counted(cursor.fetchall(), columns.values())
        rows = read_mirror(table, find(table))
        if rows and rows[0].keys() - MIRROR_COLUMNS != columns.keys():
            yield f"{table} has the columns {list(rows[0])} for {list(columns)}"
        mirror = counted((map(row.get, columns) for row in rows), columns.values())
        if source != mirror:
            yield f"{table} lacks {list(source - mirror)!r:.500} and has too many of {list(mirror - source)!r:.500}"


def main(url: str, find: Finder) -> None:
    database = psycopg2.connect(url)
    # An open transaction would hold up the test's DDL.
    database.autocommit = True
    for _ in sys.stdin:
        found = list(differences(database.cursor(), find))
        print("mirror:" + (found[0] if found else "equal"), flush=True)


if __name__ == "__main__":
    if len(sys.argv) > 3:
        main(sys.argv[1], in_catalog(sys.argv[2], json.loads(sys.argv[3])))
    else:
        main(sys.argv[1], in_directory(Path(sys.argv[2])))
