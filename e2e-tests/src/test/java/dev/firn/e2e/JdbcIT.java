package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.schema.SchemaJson;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.SharedData;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables that Firn shares with Apache Iceberg's JdbcCatalog and PyIceberg's SqlCatalog. */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
class JdbcIT {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "sqlite,firn",
    "sqlite,java",
    "sqlite,python",
    "postgres,firn",
    "postgres,java",
    "postgres,python"
  })
  void whoeverMakesTheCatalogAndTheTableAllThreeCanUseThem(String database, String creator)
      throws Exception {
    String url =
        database.equals("sqlite")
            ? "jdbc:sqlite:" + directory.resolve("catalog.db")
            : Postgres.newDatabase();
    String warehouse = "file://" + directory.resolve("lake");
    Lake lake =
        Lake.of(
            Map.of(),
            "catalog-type",
            "jdbc",
            "catalog-name",
            "lake",
            "uri",
            url,
            "jdbc.password",
            Postgres.PASSWORD,
            "warehouse",
            warehouse);
    Map<String, String> python =
        Map.of(
            "type",
            "sql",
            "warehouse",
            warehouse,
            "uri",
            url.replace("jdbc:sqlite:", "sqlite:///")
                .replace(
                    "jdbc:postgresql://",
                    "postgresql+psycopg2://postgres:" + Postgres.PASSWORD + "@")
                .replace("?user=postgres", ""));
    TableIdentifier name = TableIdentifier.of("web", "eu", "events");
    if (creator.equals("firn")) {
      lake.create(name.toString());
    } else if (creator.equals("python")) {
      Lake.pyIceberg(python, "create", name.toString());
    }

    try (JdbcCatalog java = new JdbcCatalog()) {
      java.setConf(new org.apache.hadoop.conf.Configuration());
      java.initialize("lake", lake.options());
      if (creator.equals("java")) {
        org.apache.iceberg.Schema schema =
            SchemaParser.fromJson(SchemaJson.write(Lake.SCHEMA).toString());
        java.createTable(
            name,
            schema,
            org.apache.iceberg.PartitionSpec.builderFor(schema).identity("part").build());
      }
      Lake.append(lake.address(name.toString()).open(), 1);
      ApacheIceberg.append(java.loadTable(name), List.of(List.of(2L, "a")));
      assertThat(Lake.pyIceberg(python, "append", name.toString())).isEqualTo("[1, 2, 100]");
      Lake.append(lake.address(name.toString()).open(), 3);

      assertThat(ApacheIceberg.rows(IcebergGenerics.read(java.loadTable(name))))
          .extracting(row -> (Long) row.get(0))
          .containsExactlyInAnyOrder(1L, 2L, 3L, 100L);
      assertThat(lake.ids(directory, name.toString())).containsExactly(1L, 2L, 3L, 100L);
      assertThat(java.listTables(name.namespace())).containsExactly(name);
    }
  }

  @Test
  void aViewIsNoTableAndOtherCatalogsInTheDatabaseAreApart() throws Exception {
    Lake lake = sqlite();
    lake.create("db.t");
    try (JdbcCatalog java = new JdbcCatalog()) {
      java.setConf(new org.apache.hadoop.conf.Configuration());
      java.initialize("default_catalog", lake.options());
      java.buildView(TableIdentifier.of("db", "v"))
          .withSchema(java.loadTable(TableIdentifier.of("db", "t")).schema())
          .withDefaultNamespace(Namespace.of("db"))
          .withQuery("flink", "SELECT * FROM t")
          .create();
    }

    assertThat(lake.connect().listTables(List.of("db"))).hasValue(List.of(TableName.parse("db.t")));
    assertThat(lake.address("db.v").find()).isEmpty();
    assertThat(Lake.of(lake.options(), "catalog-name", "other").address("db.t").find()).isEmpty();
  }

  @Test
  void viewsAreSharedWithApacheIceberg() throws Exception {
    Lake lake = sqlite();
    Session sql = new Session(lake);
    sql.run(
        "CREATE DATABASE db",
        "CREATE VIEW db.ours COMMENT 'just one' AS SELECT 1 AS n",
        "ALTER VIEW db.ours AS SELECT 2 AS n");

    try (JdbcCatalog java = new JdbcCatalog()) {
      java.setConf(new org.apache.hadoop.conf.Configuration());
      java.initialize("lake", Lake.of(lake.options(), "jdbc.schema-version", "V1").options());
      org.apache.iceberg.view.View ours = java.loadView(TableIdentifier.of("db", "ours"));
      assertThat(ours.sqlFor("flink").sql()).contains("SELECT 2");
      assertThat(ours.versions()).hasSize(2);
      assertThat(ours.properties()).containsEntry("comment", "just one");
      for (String dialect : List.of("flink", "spark")) {
        java.buildView(TableIdentifier.of("db", dialect))
            .withSchema(ours.schema())
            .withDefaultNamespace(Namespace.of("db"))
            .withQuery(dialect, "SELECT n + 1 AS n FROM lake.db.ours")
            .create();
      }
    }

    assertThat(sql.query("SELECT n FROM db.flink")).containsExactly("3");
    assertThatThrownBy(() -> sql.query("SELECT n FROM db.spark"))
        .hasStackTraceContaining("only for [spark]");
  }

  @Test
  void failuresNameTheirCauseAndNoPassword() throws Exception {
    Map<String, String> jdbc = Map.of("catalog-type", "jdbc");
    String url = Postgres.newDatabase();

    assertThat(
            Lake.of(jdbc, "uri", url + "&password=wrong-dummy")
                .firn(directory, "scan", "db.t")
                .err())
        .contains("password authentication failed")
        .doesNotContain("wrong-dummy");
    assertThat(
            Lake.of(jdbc, "uri", "jdbc:nothing://me:hidden-dummy@127.0.0.1/db")
                .firn(directory, "scan", "db.t")
                .err())
        .contains("No JDBC driver")
        .doesNotContain("hidden-dummy");
    assertThat(
            Programs.run(
                    directory,
                    Map.of(),
                    SharedData.projectRoot().resolve("bin/firn"),
                    "scan",
                    "db.t",
                    "--catalog",
                    Lake.of(
                            jdbc,
                            "uri",
                            url.replaceFirst("/[^/]*\\?", "?") + "&password=hidden-dummy")
                        .file(directory))
                .err())
        .contains("Check the URL")
        .doesNotContain("hidden-dummy");
    assertThatThrownBy(
            () -> Lake.of(jdbc, "uri", url, "jdbc.password", Postgres.PASSWORD).create("db.t"))
        .hasMessageContaining("'warehouse'");
  }

  private Lake sqlite() {
    return Lake.of(
        Map.of(),
        "catalog-type",
        "jdbc",
        "uri",
        "jdbc:sqlite:" + directory.resolve("catalog.db"),
        "warehouse",
        "file://" + directory);
  }
}
