package dev.firn.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.storage.Locations;
import java.nio.file.Files;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

class PartitionListingTest extends LakeTest {
  @Test
  void aBranchHasItsOwnPartitions() throws Exception {
    sql.run(
        "CREATE TABLE t (id INT, part STRING) PARTITIONED BY (part)",
        "INSERT INTO `t$branch_b` VALUES (1, 'a')");

    assertThat(sql.query("SHOW PARTITIONS t")).isEmpty();
    assertThat(sql.query("SHOW PARTITIONS `t$branch_b`")).containsExactly("part=a");
  }

  @Test
  void planningListsNoPartitionsOfALargeTable() throws Exception {
    sql.run("CREATE TABLE t (id INT, part STRING) PARTITIONED BY (part)");
    Table table = iceberg("t");
    AppendFiles append = table.newFastAppend();
    for (int i = 0; i <= 10_000; i++) {
      append.appendFile(
          DataFiles.builder(table.spec())
              .withPath(table.location() + "/data/" + i + ".parquet")
              .withPartitionPath("part=a")
              .withRecordCount(3)
              .withFileSizeInBytes(100)
              .build());
    }
    append.commit();
    for (ManifestFile manifest : table.currentSnapshot().allManifests(table.io())) {
      Files.delete(Locations.toPath(manifest.path()));
    }

    assertThat(sql.env().explainSql("SELECT * FROM t", ExplainDetail.ESTIMATED_COST))
        .contains("rowcount = 30003.0");
  }
}
