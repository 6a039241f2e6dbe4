package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.maintenance.expiry.Reachability;
import dev.firn.internal.maintenance.orphans.OrphanSearch;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.CatalogOptions;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RetainedSnapshots;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Maintains a directory table, or its copy, under the name that a JDBC catalog has given it. */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
class RegisteredTablesIT {
  private static final String VERSION = "/metadata/v3.metadata.json";

  @TempDir Path root;
  private Path path;
  private Table original;
  private Lake lake;

  @BeforeEach
  void fill() throws IOException {
    path = root.resolve("original");
    original = TableAddress.of(path.toString()).createIfMissing(Lake.LAYOUT, TableProperties.NONE);
    Lake.append(original, 1);
    Lake.append(original, 2);
    lake = Lake.of(Map.of("catalog-type", "jdbc", "uri", "jdbc:sqlite:" + root + "/catalog.db"));
  }

  private Programs.Result maintain() throws IOException {
    return lake.firn(
        root, "maintain", "db.t", "--once", "--expire-older-than=0s", "--orphans-older-than=0s");
  }

  private static List<Path> files(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }

  @Test
  void aCopyIsNotMaintained() throws Exception {
    Programs.run(root, Map.of(), "cp", "-r", path, "copy").successfulOutput();
    List<Path> before = files(path);

    assertThat(
            new Session(Lake.of(lake.options(), "catalog-name", "default_catalog"))
                .query("CALL sys.register_table('db.t', '" + root + "/copy" + VERSION + "')"))
        .singleElement()
        .asString()
        .contains("copy", "'moved'");

    assertThat(maintain().err()).contains("was copied or moved");
    assertThat(files(path)).isEqualTo(before);
    assertThat(lake.firn(root, "scan", "db.t", "--moved").successfulOutput()).hasLineCount(2);
  }

  @Test
  void whatAnotherToolHasRegisteredKeepsTheDirectoryTablesFiles() throws Exception {
    try (JdbcCatalog catalog = new JdbcCatalog()) {
      catalog.setConf(new Configuration());
      catalog.initialize(
          "default_catalog", Lake.of(lake.options(), "warehouse", root.toString()).options());
      catalog.registerTable(TableIdentifier.of("db", "t"), path + VERSION);
    }
    Lake.append(original, 3);
    RetainedSnapshots.age(path, Duration.ofDays(9));

    Programs.Result result = maintain();

    assertThat(result.successfulOutput() + result.err()).contains("version-hint.text");
    assertThat(lake.address("db.t").open().metadata().history().snapshots()).hasSize(1);
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L, 3L);
    RetainedSnapshots.readInFull(path);
  }

  @Test
  void theVersionOfACreationThatLostItsRaceIsNoOtherTable() throws Exception {
    Table table = Lake.of(lake.options(), "warehouse", root.toString()).create("db.t");
    TableMetadata loser =
        TableMetadata.create(table.metadata().location(), Lake.LAYOUT, TableProperties.NONE);
    String stray = loser.dataLocation() + "/stray.parquet";
    table
        .storage()
        .write(loser.manifestLocation() + "/00000-a.metadata.json", TableMetadataJson.write(loser));
    table.storage().write(stray, new byte[1]);

    assertThat(orphansOf(table)).containsExactly(stray);
  }

  /** Some servers write a version in place, and may die before its end. */
  @ParameterizedTest
  @CsvSource({
    "00007-a, none, 0",
    "00007-a, none, 12",
    "00007-a.gz, gzip, 1",
    "00007-a.gz, gzip, 100",
    "00000-a, none, 200"
  })
  void anUnfinishedVersionIsNoOtherTable(String name, String codec, int length) throws Exception {
    Table table = Lake.of(lake.options(), "warehouse", root.toString()).create("db.t");
    TableMetadata other =
        TableMetadata.create(
            table.metadata().location(),
            Lake.LAYOUT,
            new TableProperties(Map.of("write.metadata.compression-codec", codec)));
    byte[] whole = TableMetadataJson.write(other);
    String stray = other.dataLocation() + "/stray.parquet";
    table.storage().write(stray, new byte[1]);
    table
        .storage()
        .write(
            other.manifestLocation() + "/" + name + ".metadata.json", Arrays.copyOf(whole, length));

    assertThat(orphansOf(table)).containsExactly(stray);

    table.storage().write(other.manifestLocation() + "/00008-b.metadata.json", whole);
    assertThat(orphansOf(table)).isEmpty();
  }

  private static List<String> orphansOf(Table table) throws IOException {
    return OrphanSearch.find(table, new Reachability(), Duration.ZERO, Instant.now().plusSeconds(9))
        .orphans();
  }

  @Test
  void aSharedTableFreesItsOwnLaterFilesAndTheRestOnceItIsAlone() throws Exception {
    CatalogOptions.of(lake.options()).connect().register(TableName.parse("db.t"), path + VERSION);
    RetainedSnapshots.age(path, Duration.ofDays(9));
    List<Path> shared = files(path.resolve("data"));
    Lake.append(lake.address("db.t").open(), 3);

    maintain().successfulOutput();

    assertThat(files(path.resolve("data"))).containsAll(shared).hasSize(shared.size() + 1);
    RetainedSnapshots.readInFull(path);

    TableAddress directory = TableAddress.of(path.toString());
    directory.catalog().connect().drop(directory.name());
    maintain().successfulOutput();

    assertThat(files(path.resolve("data"))).hasSize(1);
    assertThat(lake.ids(root, "db.t")).containsExactly(1L, 2L, 3L);
  }
}
