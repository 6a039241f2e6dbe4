package dev.firn.internal.table.load;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.ManagedCatalog;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.catalog.jdbc.JdbcCatalog;
import dev.firn.internal.table.catalog.rest.RestCatalog;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.resolve.AnyStorage;
import dev.firn.internal.table.storage.s3.S3Settings;
import dev.firn.internal.table.text.Secrets;
import dev.firn.internal.table.text.Urls;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How to reach a catalog and its storage, under the Iceberg connector's names. It holds secrets.
 */
public record CatalogOptions(Map<String, String> asMap) implements Serializable {
  public static final String TYPE = "catalog-type";
  public static final String NAME = "catalog-name";
  public static final String WAREHOUSE = "warehouse";

  /** Flink's name for the catalog that it starts in, so that SQL and the command agree. */
  private static final String DEFAULT_NAME = "default_catalog";

  private static final String URI_KEY = "uri";
  private static final String JDBC_PREFIX = "jdbc.";
  private static final String HEADER_PREFIX = "header.";
  private static final Set<String> GENERAL = Set.of(TYPE, NAME, WAREHOUSE);
  private static final Set<String> REST =
      Set.of(
          "prefix",
          "token",
          "credential",
          "scope",
          "audience",
          "resource",
          "oauth2-server-uri",
          RestCatalog.PURGE_ON_DROP,
          "rest-page-size",
          "view-endpoints-supported",
          "rest.auth.type",
          "rest.sigv4-enabled",
          "rest.signing-region",
          "rest.signing-name",
          "rest.access-key-id",
          "rest.secret-access-key",
          "rest.session-token");

  /** The kinds of catalog. */
  public enum Kind {
    DIRECTORY,
    JDBC,
    REST
  }

  public CatalogOptions {
    asMap = Collections.unmodifiableMap(new TreeMap<>(asMap));
  }

  /** Refuses what is unknown, missing or wrong, without reaching any server. */
  public static CatalogOptions of(Map<String, String> given) {
    Map<String, String> map = new HashMap<>(given);
    Kind kind = new CatalogOptions(map).kind();
    for (String key : new TreeSet<>(map.keySet())) {
      if (!appliesTo(kind, key)) {
        throw new FirnException(
            contains(key)
                ? "The option '"
                    + key
                    + "' does not apply to a "
                    + kind.name().toLowerCase(Locale.ROOT)
                    + " catalog. Check '"
                    + TYPE
                    + "'"
                : "Unknown catalog option '"
                    + key
                    + "'. The known ones are: "
                    + String.join(", ", names())
                    + ", jdbc.* and header.*");
      }
    }
    if (kind != Kind.REST) {
      // To a REST catalog it is a name, which only the server understands.
      map.computeIfPresent(WAREHOUSE, (key, location) -> Locations.normalize(location));
    }
    CatalogOptions options = new CatalogOptions(map);
    S3Settings.of(map);
    if (kind == Kind.REST) {
      Urls.http(options.required(URI_KEY), URI_KEY);
      new TableProperties(map).flag(RestCatalog.PURGE_ON_DROP, false);
    } else if (kind == Kind.DIRECTORY) {
      options.required(WAREHOUSE);
    } else if (!options.required(URI_KEY).startsWith("jdbc:")) {
      throw new FirnException(
          "'"
              + URI_KEY
              + "' must be a JDBC URL, such as jdbc:postgresql://host/database or jdbc:sqlite:/path");
    }
    return options;
  }

  /** Apart from those that start with {@link #prefixes}. */
  public static Set<String> names() {
    return Stream.of(GENERAL, Set.of(URI_KEY), REST, S3Settings.NAMES)
        .flatMap(Set::stream)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public static List<String> prefixes() {
    return List.of(JDBC_PREFIX, HEADER_PREFIX);
  }

  public static boolean contains(String key) {
    return Stream.of(Kind.values()).anyMatch(kind -> appliesTo(kind, key));
  }

  public Kind kind() {
    return switch (asMap.getOrDefault(TYPE, "directory").strip().toLowerCase(Locale.ROOT)) {
      case "directory", "hadoop" -> Kind.DIRECTORY;
      case "jdbc" -> Kind.JDBC;
      case "rest" -> Kind.REST;
      default -> throw new TableProperties(asMap).invalid(TYPE, "directory, jdbc or rest");
    };
  }

  /** Makes no request yet. */
  public ManagedCatalog connect() {
    return switch (kind()) {
      case DIRECTORY -> new DirectoryCatalog(AnyStorage.with(asMap), required(WAREHOUSE));
      case JDBC ->
          new JdbcCatalog(
              required(URI_KEY),
              asMap.getOrDefault(NAME, DEFAULT_NAME),
              asMap.get(WAREHOUSE),
              asMap);
      case REST -> new RestCatalog(Urls.http(required(URI_KEY), URI_KEY), asMap);
    };
  }

  /** What users call a table or a namespace: its directory, where that is all there is to it. */
  public String describe(List<String> levels) {
    return kind() == Kind.DIRECTORY
        ? TableName.directory(required(WAREHOUSE), levels)
        : String.join(".", levels);
  }

  private static boolean appliesTo(Kind kind, String key) {
    return GENERAL.contains(key)
        || S3Settings.NAMES.contains(key)
        || (kind != Kind.DIRECTORY && key.equals(URI_KEY))
        || (kind == Kind.JDBC && key.startsWith(JDBC_PREFIX))
        || (kind == Kind.REST && (REST.contains(key) || key.startsWith(HEADER_PREFIX)));
  }

  private String required(String key) {
    String value = asMap.get(key);
    if (value == null) {
      throw new FirnException(
          "A "
              + kind().name().toLowerCase(Locale.ROOT)
              + " catalog needs the option '"
              + key
              + "'");
    }
    return value;
  }

  @Override
  public String toString() {
    return switch (kind()) {
      case DIRECTORY -> "the warehouse " + asMap.get(WAREHOUSE);
      case JDBC -> "the JDBC catalog '" + asMap.getOrDefault(NAME, DEFAULT_NAME) + "'";
      case REST -> "the catalog at " + Secrets.of(asMap).hide(required(URI_KEY));
    };
  }
}
