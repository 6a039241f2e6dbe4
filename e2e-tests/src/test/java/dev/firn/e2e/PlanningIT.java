package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.SharedCluster;
import java.nio.file.Path;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Planning sends nothing but reads to a catalog's server or to an object store. */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
class PlanningIT {
  @TempDir Path directory;

  @Test
  void inARestCatalog() throws Exception {
    try (RestServer server = new RestServer();
        Gateway gateway = new Gateway(server.uri)) {
      explainsThenRuns(
          Lake.of(Minio.options(), "catalog-type", "rest", "uri", gateway.uri), gateway);
    }
  }

  @Test
  void inADirectoryOnS3() throws Exception {
    try (Gateway gateway = new Gateway(Minio.endpoint())) {
      explainsThenRuns(
          Lake.of(Minio.options(gateway.uri), "warehouse", Minio.newDirectory()), gateway);
    }
  }

  private void explainsThenRuns(Lake lake, Gateway gateway) throws Exception {

    TableEnvironment sql = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    sql.executeSql(lake.ddl("planned", "t"));
    String insert = "INSERT INTO t VALUES (1, 'a')";
    String overwrite = "INSERT OVERWRITE t VALUES (2, 'b')";

    sql.explainSql(insert);
    sql.explainSql(overwrite);
    assertThat(gateway.requests)
        .map(request -> request.method)
        .isNotEmpty()
        .isSubsetOf("GET", "HEAD");

    sql.executeSql(overwrite).await();
    sql.executeSql(insert).await();
    assertThat(lake.ids(directory, "planned.t")).containsExactly(1L, 2L);

    // A store is probed once for each set of options, so these are new ones.
    sql = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    sql.executeSql(Lake.of(lake.options(), "s3.retry.min-wait-ms", "11").ddl("planned", "t"));
    gateway.requests.clear();
    sql.explainSql(insert);
    sql.explainSql(overwrite);
    assertThat(gateway.requests)
        .map(request -> request.method)
        .isNotEmpty()
        .isSubsetOf("GET", "HEAD");
  }
}
