package dev.firn.internal.table.catalog.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.TestTables;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JdbcCatalogTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"retired://lake/v1.metadata.json", "file://lake/v1.metadata.json"})
  void aCommitStandsThoughAnOldVersionIsOutOfReach(String oldVersion) throws IOException {
    JdbcCatalog catalog =
        new JdbcCatalog("jdbc:sqlite:" + directory.resolve("catalog.db"), "lake", null, Map.of());
    TableName name = TableName.parse("db.t");
    Storage storage = catalog.storage(name);
    TableMetadata first =
        TestTables.create(
                directory.resolve("t"), Map.of("write.metadata.previous-versions-max", "1"))
            .metadata();
    String migrated = first.manifestLocation() + "/migrated.metadata.json";
    storage.write(migrated, TableMetadataJson.write(first.succeeding(first, oldVersion)));
    catalog.register(name, migrated);

    TestTables.append(Table.load(catalog, name, storage).orElseThrow(), "a");

    assertThat(Scan.currentFiles(Table.load(catalog, name, storage).orElseThrow()))
        .extracting(file -> Locations.fileName(file.location()))
        .containsExactly("a");
  }
}
