package dev.firn.internal.table.catalog.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.TestTables;
import dev.firn.internal.table.catalog.ManagedCatalog;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.CatalogOptions;
import dev.firn.internal.table.load.MovedTable;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.storage.Locations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies of tables and of catalogs, and tables that two catalogs have. */
class CopiesTest {
  private static final TableName NAME = TableName.parse("db.t");

  @TempDir Path root;

  private TableAddress jdbc(String database, String warehouse) throws IOException {
    Files.createDirectories(root.resolve(database).getParent());
    return new TableAddress(
        CatalogOptions.of(
            Map.of(
                "catalog-type",
                "jdbc",
                "uri",
                "jdbc:sqlite:" + root.resolve(database),
                "warehouse",
                root.resolve(warehouse).toString())),
        NAME);
  }

  private static ManagedCatalog catalog(TableAddress address) {
    return address.catalog().connect();
  }

  private static Table fill(TableAddress address, Map<String, String> properties)
      throws IOException {
    Table table =
        address.createIfMissing(
            Layout.of(TestTables.SCHEMA, Partitioning.parse("day(ts)", TestTables.SCHEMA)),
            new TableProperties(properties));
    TestTables.append(table, "a");
    return table;
  }

  private static String metadataFile(TableAddress address) throws IOException {
    ManagedCatalog catalog = catalog(address);
    catalog.load(address.name());
    return catalog.metadataFile(address.name()).orElseThrow();
  }

  private static List<String> names(Table table) throws IOException {
    return Scan.currentFiles(table).stream()
        .map(file -> Locations.fileName(file.location()))
        .sorted()
        .toList();
  }

  private List<Path> files(String directory) throws IOException {
    try (Stream<Path> files = Files.walk(root.resolve(directory))) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }

  private void copy(String from, String to) throws IOException {
    for (Path file : files(from)) {
      Path target = root.resolve(to).resolve(root.resolve(from).relativize(file));
      Files.createDirectories(target.getParent());
      Files.copy(file, target);
    }
  }

  /** It is read only as a moved table, which needs nothing of the original. */
  private void assertIsCopy(TableAddress copy, String original) throws IOException {
    assertThatThrownBy(copy::open).hasMessageContainingAll("was copied or moved", "'moved'");
    Files.move(root.resolve(original), root.resolve("away"));
    Table moved = MovedTable.of(copy).open();
    assertThat(names(moved)).containsExactly("a");
    Files.move(root.resolve("away"), root.resolve(original));
    assertThatThrownBy(() -> TestTables.append(moved, "b")).hasMessageContaining("was copied");
  }

  @Test
  void aCopyWithinTheOriginalIsOneToo() throws IOException {
    fill(TableAddress.of(root + "/orig"), Map.of());
    copy("orig", "orig/backup");

    assertThatThrownBy(TableAddress.of(root + "/orig/backup")::open)
        .hasMessageContaining("was copied");
  }

  @Test
  void aCopyIsOneByPathByMetadataFileAndByRegistration() throws IOException {
    fill(TableAddress.of(root + "/orig"), Map.of());
    copy("orig", "copy");
    List<Path> before = files("orig");
    TableAddress registered = jdbc("c.db", ".");
    catalog(registered).register(NAME, root + "/copy/metadata/v2.metadata.json");

    assertIsCopy(TableAddress.of(root + "/copy"), "orig");
    assertIsCopy(TableAddress.of(root + "/copy/metadata/v2.metadata.json"), "orig");
    assertIsCopy(registered, "orig");
    catalog(registered).drop(NAME);
    catalog(TableAddress.of(root + "/copy")).drop(TableName.of("copy"));

    assertThat(files("orig")).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy/tables", "lake/tables", "elsewhere"})
  void aCatalogThatWasCopiedWithItsTablesHasCopies(String warehouse) throws IOException {
    fill(jdbc("lake/c.db", "lake/tables"), Map.of());
    copy("lake", "copy");
    List<Path> before = files("lake");
    TableAddress copy = jdbc("copy/c.db", warehouse);

    assertIsCopy(copy, "lake/tables");
    catalog(copy).drop(NAME);

    assertThat(files("lake")).isEqualTo(before);
  }

  @Test
  void aCopiedWarehouseIsNoticedWhereverTheDatabaseIsAndAfterARename() throws IOException {
    TableAddress original = jdbc("c.db", "lake");
    fill(original, Map.of());
    TableName renamed = TableName.parse("db.u");
    catalog(original).rename(NAME, renamed);
    copy("lake", "copy");

    assertIsCopy(new TableAddress(jdbc("c.db", "copy").catalog(), renamed), "lake");
  }

  @Test
  void aCopiedDatabaseChangesNothingUntilTheOriginalIsGone() throws IOException {
    fill(jdbc("c.db", "lake"), Map.of());
    Files.copy(root.resolve("c.db"), root.resolve("copy.db"));
    Files.copy(root.resolve("c.db"), root.resolve("dropping.db"));
    List<Path> before = files("lake");
    TableAddress copy = jdbc("copy.db", "lake");

    assertThatThrownBy(() -> TestTables.append(copy.open(), "b"))
        .hasMessageContainingAll("This catalog was copied from", "c.db");
    catalog(jdbc("dropping.db", "lake")).drop(NAME);
    assertThat(files("lake")).isEqualTo(before);
    fill(new TableAddress(copy.catalog(), TableName.parse("db.its_own")), Map.of());

    Files.delete(root.resolve("c.db"));
    TestTables.append(copy.open(), "b");
    assertThat(names(copy.open())).containsExactly("a", "b");
  }

  @Test
  void anotherSpellingOrAnotherWarehouseOrAMetadataPathMakesNoCopy() throws IOException {
    fill(TableAddress.of(root + "/t"), Map.of());
    Files.createSymbolicLink(root.resolve("link"), root.resolve("t"));
    String relative = Path.of("").toAbsolutePath().relativize(root.resolve("t")).toString();
    for (String path : List.of(root + "/link", "file:" + root + "/t/", relative)) {
      TableAddress.of(path).open().checkWritable();
    }
    Path latest = root.resolve("latest.metadata.json");
    Files.createSymbolicLink(latest, root.resolve("t/metadata/v2.metadata.json"));
    assertThat(names(TableAddress.of(latest.toString()).open())).containsExactly("a");
    assertThat(Locations.isSame("s3a://b/t/", "S3://b/t")).isTrue();
    assertThat(Locations.isSame("hdfs://nn:8020/t", "hdfs://nn/t")).isTrue();

    fill(jdbc("c.db", "lake"), Map.of("write.metadata.path", "file://" + root + "/versions"));
    TableAddress outside = jdbc("c.db", "other");
    TestTables.append(outside.open(), "b");
    assertThat(names(TableAddress.of(metadataFile(outside)).open())).containsExactly("a", "b");
    Map<String, String> options = new HashMap<>(outside.catalog().asMap());
    options.put("warehouse", "unknown://lake");
    new TableAddress(CatalogOptions.of(options), NAME).open().checkWritable();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTableOutlivesItsDropFromTheCatalogThatItCameFrom(boolean isDirectory) throws IOException {
    TableAddress first = isDirectory ? TableAddress.of(root + "/lake/t") : jdbc("a.db", "lake");
    fill(first, Map.of());
    TableAddress second = jdbc("b.db", "other");
    catalog(second).register(NAME, metadataFile(first));
    String list = second.open().metadata().history().current().orElseThrow().manifestList();
    assertThat(first.open().ownFiles().contains(list)).isFalse();
    assertThat(second.open().ownFiles().contains(list)).isFalse();

    catalog(first).drop(first.name());

    assertThat(names(second.open())).containsExactly("a");
    assertThat(second.open().ownFiles().contains(list)).as("it is now the only one").isTrue();
  }

  @Test
  void aRegisteredTableDeletesNoVersionOfTheOtherCatalogs() throws IOException {
    TableAddress first = jdbc("a.db", "lake");
    fill(first, Map.of("write.metadata.previous-versions-max", "1"));
    TableAddress second = jdbc("b.db", "lake");
    catalog(second).register(NAME, metadataFile(first));

    for (String name : List.of("b", "c", "d")) {
      TestTables.append(second.open(), name);
    }
    catalog(second).drop(NAME);

    assertThat(names(first.open())).containsExactly("a");
    catalog(first).drop(NAME);
    assertThat(files("lake")).noneMatch(file -> file.toString().endsWith(".avro"));
  }
}
