package dev.firn.internal.benchmarks;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Reads Parquet files outside Flink, as a judge of any writer's and as the floor for a reader. */
final class DuckDb {
  private DuckDb() {}

  /** Hashes every field of every event in the files under a directory, on one thread. */
  static TableContents.Digest digest(Path directory) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement sql = connection.createStatement()) {
      sql.execute("SET threads = 1; SET autoinstall_known_extensions = false");
      try (ResultSet result =
          sql.executeQuery(
              "SELECT count(*), bit_xor(hash("
                  + String.join(", ", Events.ROW_TYPE.getFieldNames())
                  + ")) >> 1 FROM read_parquet('"
                  + directory.toString().replace("'", "''")
                  + "/**/*.parquet', hive_partitioning = false)")) {
        result.next();
        return new TableContents.Digest(result.getLong(1), result.getLong(2));
      }
    }
  }
}
