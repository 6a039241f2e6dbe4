package dev.firn.compaction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.schema.Micros;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.StreamSupport;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.metrics.InMemoryMetricsReporter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManifestsTest {
  @TempDir Path path;

  /** Descriptions of full-size files, each commit with one in every hour. */
  private Table fill(int commits, int hours, String version, long manifestBytes) {
    Table table =
        new Hours(
                path,
                "format-version",
                version,
                "commit.manifest.target-size-bytes",
                String.valueOf(manifestBytes))
            .table;
    for (int commit = 0; commit < commits; commit++) {
      AppendFiles append = table.newFastAppend();
      for (int hour = 0; hour < hours; hour++) {
        append.appendFile(
            DataFiles.builder(table.spec())
                .withPath(
                    path
                        + "/data/"
                        + UUID.nameUUIDFromBytes((commit + "-" + hour).getBytes(UTF_8))
                        + ".parquet")
                .withPartitionValues(List.of(String.valueOf(hour)))
                .withFileSizeInBytes(512 << 20)
                .withRecordCount(10)
                .build());
      }
      append.commit();
    }
    return table;
  }

  private static List<String> describeFiles(Table table) {
    table.refresh();
    return ApacheIceberg.files(table, Expressions.alwaysTrue()).stream()
        .map(
            file ->
                file.location()
                    + file.partition()
                    + file.dataSequenceNumber()
                    + "/"
                    + file.fileSequenceNumber()
                    + "/"
                    + file.firstRowId())
        .sorted()
        .toList();
  }

  private static long manifestsOpenedForOneHour(Table table) throws IOException {
    InMemoryMetricsReporter reporter = new InMemoryMetricsReporter();
    try (CloseableIterable<FileScanTask> tasks =
        table
            .newScan()
            .metricsReporter(reporter)
            .filter(Expressions.equal("ts", 100 * Micros.PER_HOUR))
            .planFiles()) {
      assertThat(StreamSupport.stream(tasks.spliterator(), false).toList()).isNotEmpty();
    }
    return reporter.scanReport().scanMetrics().scannedDataManifests().value();
  }

  @ParameterizedTest
  @CsvSource({"2,20,200,16000", "3,20,200,16000", "2,5,1500,60000"})
  void manifestsThatAreSmallOrOverlapAreClusteredByPartition(
      String version, int commits, int hours, long manifestBytes) throws Exception {
    Table table = fill(commits, hours, version, manifestBytes);
    List<String> before = describeFiles(table);
    assertThat(manifestsOpenedForOneHour(table)).isEqualTo(commits);

    Maintenance.once(path);

    assertThat(describeFiles(table)).isEqualTo(before);
    assertThat(manifestsOpenedForOneHour(table)).isOne();
    assertThat(table.currentSnapshot().operation()).isEqualTo("replace");
    assertThat(table.currentSnapshot().allManifests(table.io()))
        .hasSizeGreaterThan(1)
        .allSatisfy(manifest -> assertThat(manifest.length()).isLessThan(manifestBytes))
        .filteredOn(manifest -> manifest.length() < manifestBytes / 2)
        .hasSizeLessThan(2);
    Maintenance.assertNothingLeftToDo(path);
  }

  @Test
  void aFewSmallManifestsAreLeftAlone() throws Exception {
    fill(15, 2, "2", 8 << 20);

    Maintenance.assertNothingLeftToDo(path);
  }

  @Test
  void manifestsOfDeletesAreMergedAndStillApply() throws Exception {
    Hours hours = new Hours(path, "commit.manifest-merge.enabled", "false").fill(1, 200, 0);
    for (long id = 0; id < 16; id++) {
      hours.deletePositions(Map.of(hours.fileFrom(0), List.of(id)));
    }
    hours.fill(1, 1, 0);

    new Maintenance(path).round();

    hours.table.refresh();
    assertThat(hours.table.currentSnapshot().deleteManifests(hours.table.io())).hasSize(1);
    assertThat(hours.ids()).isEqualTo(hours.allIds().subList(16, 201));
  }
}
