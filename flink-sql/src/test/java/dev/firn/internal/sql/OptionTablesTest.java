package dev.firn.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.flink.options.KnownProperties;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.source.plan.ReadOptions;
import dev.firn.internal.table.load.CatalogOptions;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.storage.s3.S3Settings;
import dev.firn.testing.SharedData;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The manual's tables of options list what the code takes, no more and no less. */
class OptionTablesTest {
  private static final Pattern TABLE =
      Pattern.compile("(?m)^\\| (Option|Property) \\|.*\n(\\|.*\n)+");
  private static final Pattern NAME = Pattern.compile("`([^`]+)`");

  static Stream<Arguments> pages() {
    Set<String> ofCatalogs = new TreeSet<>(CatalogOptions.names());
    ofCatalogs.removeAll(S3Settings.NAMES);
    ofCatalogs.addAll(CatalogOptions.prefixes());

    Set<String> ofSql = new TreeSet<>(SqlOptions.names(SqlOptions.NAMING, Set.of()));
    Stream.of(SinkOptions.names(), ReadOptions.names(), KnownProperties.names())
        .forEach(ofSql::removeAll);
    // These two are Flink's, for every connector.
    ofSql.removeAll(Set.of("connector", "property-version"));

    return Stream.of(
        Arguments.of("sink.md", SinkOptions.names(), Set.of(SinkOptions.SNAPSHOT_PROPERTY)),
        Arguments.of("source.md", ReadOptions.names(), Set.of()),
        Arguments.of("tables.md", KnownProperties.names(), Set.of(KnownProperties.COLUMN_METRICS)),
        Arguments.of("storage.md", S3Settings.NAMES, Set.of()),
        Arguments.of("catalogs.md", ofCatalogs, Set.of(TableAddress.DATABASE, TableAddress.TABLE)),
        Arguments.of("sql.md", ofSql, Set.of(CatalogOptions.TYPE, "uri")),
        Arguments.of("lake.md", Set.of(SqlOptions.SORT_ORDER), Set.of(SqlOptions.PROPERTY)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("pages")
  void aPageHasTheOptionsOfItsSubject(String page, Set<String> names, Set<String> more)
      throws IOException {
    Set<String> documented =
        TABLE
            .matcher(Files.readString(SharedData.projectRoot().resolve("docs").resolve(page)))
            .results()
            .flatMap(table -> table.group().lines())
            .flatMap(row -> NAME.matcher(row.substring(0, row.indexOf('|', 1))).results())
            .map(name -> name.group(1).replaceFirst("(NAME|\\*)$", ""))
            .collect(Collectors.toSet());

    assertThat(documented)
        .containsExactlyInAnyOrderElementsOf(Stream.concat(names.stream(), more.stream()).toList());
  }
}
