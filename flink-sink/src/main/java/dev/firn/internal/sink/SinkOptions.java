package dev.firn.internal.sink;

import dev.firn.FirnException;
import dev.firn.internal.data.WriteTarget;
import dev.firn.internal.metadata.TableProperties;
import dev.firn.internal.parquet.write.ParquetSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;

/** Options that override a table property for one sink, under the Iceberg connector's names. */
public final class SinkOptions {
  public static final Map<String, String> PROPERTY_BY_OPTION =
      Map.of(
          "compression-codec", ParquetSettings.CODEC,
          "compression-level", ParquetSettings.LEVEL,
          "target-file-size-bytes", WriteTarget.TARGET_FILE_SIZE);

  private SinkOptions() {}

  /** Checks the options too, so that a mistake is found before a table is created. */
  public static Map<String, String> toPropertyOverrides(Map<String, String> options) {
    Map<String, String> overrides = new HashMap<>();
    options.forEach(
        (option, value) -> {
          String property = PROPERTY_BY_OPTION.get(option);
          if (property == null) {
            throw new FirnException(
                "Unknown sink option '"
                    + option
                    + "'. The options are: "
                    + String.join(", ", new TreeSet<>(PROPERTY_BY_OPTION.keySet())));
          }
          overrides.put(property, value);
        });
    try {
      WriteTarget.checkProperties(new TableProperties(overrides));
    } catch (FirnException e) {
      throw new FirnException(
          "Invalid sink options " + new TreeMap<>(options) + ": " + e.getMessage(), e);
    }
    return overrides;
  }
}
