package dev.firn.internal.table.scan;

import static dev.firn.internal.table.TestTables.appending;
import static dev.firn.internal.table.TestTables.file;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.FirnException;
import dev.firn.internal.table.HookedStorage;
import dev.firn.internal.table.TestTables;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.FilterParser;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.Locations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScanTest {
  @TempDir Path path;
  private final HookedStorage storage = new HookedStorage();
  private Table table;

  /** Three manifests of two days each, with two files a day. */
  @BeforeEach
  void fill() throws IOException {
    TestTables.create(path, Map.of());
    table = TestTables.open(path, storage);
    for (int day = 1; day <= 5; day += 2) {
      CommitLoop.commit(
          table,
          appending(
              file(day + "a", day - 1, 0),
              file(day + "b", day - 1, 10),
              file((day + 1) + "a", day, 0),
              file((day + 1) + "b", day, 10)));
    }
  }

  private String plan(String filter) throws IOException {
    storage.opened.clear();
    Schema schema = table.metadata().schema();
    return new Scan(storage, table.metadata(), schema, FilterParser.parse(filter, schema))
        .files(table.metadata().history().current().orElseThrow()).stream()
            .map(found -> Locations.fileName(found.location()))
            .collect(Collectors.joining(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "ts >= '1970-01-03' AND ts < '1970-01-04'|3a 3b|1",
        "ts > '1970-01-04 23:59:59.999999'|5a 5b 6a 6b|1",
        "ts <= TIMESTAMP '1970-01-03T00:00:00'|1a 1b 2a 2b 3a 3b|2",
        "ts = '1970-01-03T01:00:00+02:00' and ID > 9|2b|1",
        "ts in ('1970-01-01', '1970-01-06 12:00') and id between 3 and 4|1a 6a|2",
        "NOT (ts < '1970-01-06' OR id >= 10)|6a|1",
        "ts IS NULL|~~|0",
        "id = 20|~~|3",
        "`id` <> 1 and name like 'a%' and ts < '1970-01-02'|1a 1b|1"
      })
  void aFilterOnColumnsPrunesManifestsPartitionsAndFiles(
      String filter, String files, int manifestsRead) throws IOException {
    assertThat(plan(filter)).isEqualTo(files);
    assertThat(storage.opened)
        .filteredOn(location -> !location.contains("/snap-"))
        .hasSize(manifestsRead);
  }

  @Test
  void eachSpecIsPrunedByItsOwnTransform() throws IOException {
    TestTables.inIceberg(path)
        .updateSpec()
        .removeField("ts_day")
        .addField(Expressions.hour("ts"))
        .commit();
    CommitLoop.commit(
        table,
        appending(
            IntStream.of(47, 48, 49)
                .mapToObj(
                    hour ->
                        new DataFile(
                            "/h" + hour,
                            DataFile.PARQUET,
                            1,
                            Partition.of(hour),
                            1,
                            1,
                            Map.of(),
                            List.of(),
                            0,
                            null))
                .toArray(DataFile[]::new)));

    assertThat(plan("ts = '1970-01-03 00:30:00'")).isEqualTo("3a 3b h48");
  }

  @Test
  void addedFilesLeaveOutThoseThatIcebergMergedIn() throws IOException {
    org.apache.iceberg.Table iceberg = TestTables.inIceberg(path);
    iceberg.updateProperties().set("commit.manifest.min-count-to-merge", "2").commit();
    iceberg
        .newAppend()
        .appendFile(
            DataFiles.builder(iceberg.spec())
                .withPath("/new.parquet")
                .withPartitionPath("ts_day=1970-01-01")
                .withFileSizeInBytes(1)
                .withRecordCount(1)
                .build())
        .commit();
    assertThat(iceberg.currentSnapshot().allManifests(iceberg.io())).hasSize(1);

    List<String> added = new ArrayList<>();
    new Scan(storage, table.refresh(), TestTables.SCHEMA, Expression.Constant.TRUE)
        .additions(List.of(table.metadata().history().current().orElseThrow()))
        .forEach(task -> added.add(task.file().location()));
    assertThat(added).containsExactly("/new.parquet");
  }

  @Test
  void aManifestCutAtAnyByteIsAnErrorAndNeverFewerFiles() throws IOException {
    plan("id > 0");
    Path manifest = Locations.toPath(storage.opened.get(1));
    byte[] whole = Files.readAllBytes(manifest);
    for (int length = whole.length - 300; length < whole.length; length++) {
      Files.write(manifest, Arrays.copyOf(whole, length));
      assertThatThrownBy(() -> plan("id > 0"))
          .hasMessageContaining(manifest.getFileName().toString());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "ts_day = 3|no column 'ts_day'. The columns are: id, ts, name",
        "id = 1.5|'1.5' is not a value of type long, which column 'id' has",
        "ts > '01/02/2024'|is not a value of type timestamptz",
        "name = bob|Expected a number, a 'string', TRUE or FALSE at: bob",
        "id > 1 id|Expected AND or OR at: id",
        "CAST(ts AS DATE) = 1|Functions such as CAST",
        "id = NULL|Use IS NULL",
        "(id > 1|Expected ')' at the end",
        "name like '%a'|'prefix%'"
      })
  void aBadFilterIsExplained(String filter, String message) {
    assertThatThrownBy(() -> plan(filter))
        .isInstanceOf(FirnException.class)
        .hasMessageContaining(message);
  }
}
