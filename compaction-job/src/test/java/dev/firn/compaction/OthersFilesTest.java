package dev.firn.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.storage.Locations;
import dev.firn.testing.ApacheIceberg;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.GenericStatisticsFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Maintenance beside files that a table names, but does not own. */
class OthersFilesTest {
  @TempDir Path root;

  @Test
  void importedFilesAndStatisticsOutsideTheTableStay() throws Exception {
    Hours hours = new Hours(root.resolve("t")).fill(1, 1, 0);
    DataFile written = ApacheIceberg.write(hours.table, List.of(List.of(1L, 0L))).get(0);
    Path imported = Files.move(Locations.toPath(written.location()), root.resolve("raw.parquet"));
    hours
        .table
        .newAppend()
        .appendFile(
            DataFiles.builder(hours.table.spec())
                .copy(written)
                .withPath(hours.path + "/data/../../raw.parquet")
                .build())
        .commit();
    Path statistics = Files.createFile(root.resolve("t/all.stats"));
    hours
        .table
        .updateStatistics()
        .setStatistics(
            new GenericStatisticsFile(
                hours.table.currentSnapshot().snapshotId(), statistics.toString(), 9, 9, List.of()))
        .commit();

    Maintenance run =
        Maintenance.once(hours.path, "--expire-older-than", "0s", "--orphans-older-than", "0s");

    assertThat(hours.snapshots()).hasSize(1);
    assertThat(hours.ids()).containsExactly(0L, 1L);
    assertThat(List.of(imported, statistics)).allMatch(Files::exists);
    assertThat(run.total("deletedDataFiles")).isOne();
    assertThat(run.lines).anyMatch(line -> line.contains("raw.parquet: outside the table's"));
  }
}
