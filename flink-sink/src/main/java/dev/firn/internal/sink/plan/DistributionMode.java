package dev.firn.internal.sink.plan;

import dev.firn.internal.table.config.TableProperties;
import java.util.Locale;

/** How rows are divided among the writers. */
public enum DistributionMode {
  /** Rows stay where they are. */
  NONE,
  /** Each partition goes to one writer. */
  HASH,
  /** The same, but a partition that would overload its writer spreads to others. */
  ADAPTIVE;

  /** Iceberg's {@code range} is its mode for skewed data, and is taken to mean Firn's. */
  public static DistributionMode of(TableProperties properties, String key) {
    return switch (properties.get(key).orElse("adaptive").strip().toLowerCase(Locale.ROOT)) {
      case "none" -> NONE;
      case "hash" -> HASH;
      case "adaptive", "range" -> ADAPTIVE;
      default -> throw properties.invalid(key, "none, hash or adaptive");
    };
  }
}
