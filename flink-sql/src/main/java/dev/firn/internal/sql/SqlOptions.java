package dev.firn.internal.sql;

import dev.firn.FirnException;
import dev.firn.internal.flink.options.KnownProperties;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.source.plan.ReadOptions;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.CatalogOptions;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.partition.Transform;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.text.Spelling;
import dev.firn.internal.table.text.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;
import org.jspecify.annotations.Nullable;

/** The options that a table can have in SQL. */
public final class SqlOptions {
  public static final String PARTITIONING = "partitioning";
  public static final String SORT_ORDER = "sort-order";

  /** Before the name of a table property that Firn does not know, and so cannot check. */
  public static final String PROPERTY = "property.";

  static final String OVERWRITE_FILTER = "overwrite-filter";
  static final String TRUST_NESTED_NOT_NULL = "trust-nested-not-null";
  static final ConfigOption<Integer> WRITE_PARALLELISM =
      ConfigOptions.key("write-parallelism").intType().noDefaultValue();
  static final ConfigOption<String> UID_SUFFIX =
      ConfigOptions.key("uid-suffix").stringType().defaultValue("");
  static final Set<String> NAMING =
      Set.of(TableAddress.PATH, TableAddress.DATABASE, TableAddress.TABLE);

  private static final List<String> PREFIXES =
      List.of(KnownProperties.COLUMN_METRICS, SinkOptions.SNAPSHOT_PROPERTY, "scan.watermark.");

  private SqlOptions() {}

  /** For a table that names its own place. */
  static void checkOfConnector(Set<String> keys) {
    for (String key : keys) {
      if (key.equals(SORT_ORDER) || key.startsWith(PROPERTY)) {
        throw new FirnException(
            "The option '" + key + "' needs a table in a catalog of type firn. See CREATE CATALOG");
      }
    }
    check(keys, names(NAMING, CatalogOptions.names()), CatalogOptions.prefixes());
  }

  public static void checkOfCatalogTable(Set<String> keys) {
    for (String key : keys) {
      if (NAMING.contains(key) || CatalogOptions.contains(key)) {
        throw new FirnException(
            "The option '"
                + key
                + "' does not apply to a table in a catalog, which says where its tables are. Use CREATE TEMPORARY TABLE, or CALL sys.register_table");
      }
    }
    check(keys, names(Set.of(SORT_ORDER), Set.of()), List.of(PROPERTY));
  }

  /** Refuses the values that are wrong for any table. */
  public static void checkValues(Map<String, String> options) {
    new ReadOptions(select(options, ReadOptions.names()::contains));
    new SinkOptions(select(options, SinkOptions::contains));
    for (String key : List.of(WRITE_PARALLELISM.key(), FactoryUtil.SOURCE_PARALLELISM.key())) {
      new TableProperties(options).number(key, 1, 1, Integer.MAX_VALUE);
    }
  }

  /**
   * The columns of PARTITIONED BY come first, unless the option has them too. Null if neither is
   * given.
   */
  public static @Nullable String partitioning(ResolvedCatalogTable table, Schema schema) {
    String option = table.getOptions().get(PARTITIONING);
    List<String> inOption =
        option == null ? List.of() : partitionKeys(Partitioning.parse(option, schema), schema);
    List<String> terms =
        new ArrayList<>(
            table.getPartitionKeys().stream()
                .filter(key -> !inOption.contains(key))
                .map(Tokens::quote)
                .toList());
    if (option != null && !option.isBlank()) {
      terms.add(option);
    }
    return terms.isEmpty() && option == null ? null : String.join(", ", terms);
  }

  /** The fields that Flink can know of: top-level columns, as they are. */
  public static List<String> partitionKeys(PartitionSpec spec, Schema schema) {
    return spec.fields().stream()
        .filter(field -> field.transform().kind() == Transform.Kind.IDENTITY)
        .flatMap(field -> schema.column(field.sourceId()).stream())
        .filter(column -> column.path().size() == 1)
        .map(Column::name)
        .toList();
  }

  public static Map<String, String> select(Map<String, String> options, Predicate<String> keys) {
    Map<String, String> selected = new HashMap<>(options);
    selected.keySet().removeIf(keys.negate());
    return selected;
  }

  static Set<String> names(Set<String> some, Set<String> more) {
    return Stream.of(
            some,
            more,
            ReadOptions.names(),
            SinkOptions.names(),
            KnownProperties.names(),
            Set.of(
                FactoryUtil.CONNECTOR.key(),
                FactoryUtil.PROPERTY_VERSION.key(),
                FactoryUtil.SOURCE_PARALLELISM.key(),
                PARTITIONING,
                OVERWRITE_FILTER,
                TRUST_NESTED_NOT_NULL,
                WRITE_PARALLELISM.key(),
                UID_SUFFIX.key()))
        .flatMap(Set::stream)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static void check(Set<String> keys, Set<String> names, List<String> prefixes) {
    for (String key : new TreeSet<>(keys)) {
      if (!names.contains(key)
          && Stream.concat(PREFIXES.stream(), prefixes.stream()).noneMatch(key::startsWith)) {
        String otherEngines =
            prefixes.contains(PROPERTY)
                ? "To store a property for other engines, write '" + PROPERTY + key + "'. "
                : "";
        throw new FirnException(
            "Unknown option '"
                + key
                + "'. "
                + Spelling.nearest(key, names)
                    .map(meant -> "Did you mean '" + meant + "'?")
                    .orElse(otherEngines + "The options are: " + String.join(", ", names)));
      }
    }
  }
}
