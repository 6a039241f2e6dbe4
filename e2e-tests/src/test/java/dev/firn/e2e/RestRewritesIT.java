package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.storage.Storage;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.ByteSearch;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * A change of type and an erasure, where a REST server applies the commits and S3 has the files.
 */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
class RestRewritesIT {
  @Test
  void aServerTakesANewTypeItsRollbackAndAnErasure() throws Exception {
    try (RestServer server = new RestServer()) {
      Lake lake = Lake.of(Minio.options(), "catalog-type", "rest", "uri", server.uri);
      Session sql = new Session(lake);
      sql.run(
          "CREATE DATABASE db",
          "CREATE TABLE db.t (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('sort-order' = 'id', 'partitioning' = 'name')",
          "INSERT INTO db.t VALUES (1, 'zq7-ada'), (2, 'bo')");
      Table table = server.backend.loadTable(TableIdentifier.of("db", "t"));
      table.newAppend().set("statement", "WHERE name = 'zq7-ada'").commit();
      long before = table.currentSnapshot().snapshotId();

      sql.run("CALL sys.retype_column('db.t', 'id', 'decimal(5,1)')");
      assertThat(rows(table)).containsExactly("[1.0, zq7-ada]", "[2.0, bo]");
      sql.run("CALL sys.rollback_to(table_name => 'db.t', snapshot_id => " + before + ")");
      assertThat(rows(table)).containsExactly("[1, zq7-ada]", "[2, bo]");

      Storage storage = lake.address("db.t").open().storage();
      assertThat(marked(storage, table)).anyMatch(file -> file.endsWith(".metadata.json"));
      sql.run("DELETE FROM db.t WHERE name = 'zq7-ada'", "CALL sys.compact(table_name => 'db.t')");
      assertThat(sql.query("CALL sys.expire_snapshots(table_name => 'db.t', older_than => '0s')"))
          .singleElement()
          .asString()
          .startsWith("Expired");

      assertThat(marked(storage, table)).isEmpty();
      assertThat(rows(table)).containsExactly("[2, bo]");
    }
  }

  private static List<String> rows(Table table) {
    table.refresh();
    return ApacheIceberg.rows(IcebergGenerics.read(table)).stream()
        .map(row -> row.subList(0, 2).toString())
        .sorted()
        .toList();
  }

  /** Searches a local copy of all the table's objects. */
  private static List<String> marked(Storage storage, Table table) throws IOException {
    Path copy = Server.scratch("erasure");
    List<String> files = new ArrayList<>();
    storage.walk(table.location(), files::add);
    for (String file : files) {
      Path target = copy.resolve(file.substring(table.location().length() + 1));
      Files.createDirectories(target.getParent());
      Files.write(target, storage.readAll(file));
    }
    return ByteSearch.find(copy, "zq7-");
  }
}
