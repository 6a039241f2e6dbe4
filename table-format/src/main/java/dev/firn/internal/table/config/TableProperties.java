package dev.firn.internal.table.config;

import dev.firn.FirnException;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A table's properties, with errors that name the property whose value is wrong. */
public record TableProperties(Map<String, String> asMap) implements Serializable {
  public static final TableProperties NONE = new TableProperties(Map.of());

  public TableProperties {
    asMap = Collections.unmodifiableMap(new TreeMap<>(asMap));
  }

  public Optional<String> get(String key) {
    return Optional.ofNullable(asMap.get(key));
  }

  public Map<String, String> startingWith(String prefix) {
    return asMap.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(prefix))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** A whole number from {@code min} to {@code max}. */
  public long number(String key, long defaultValue, long min, long max) {
    String text = asMap.get(key);
    if (text == null) {
      return defaultValue;
    }
    String expected =
        max == Long.MAX_VALUE
            ? "a whole number of at least " + min
            : "a whole number from " + min + " to " + max;
    long value;
    try {
      value = Long.parseLong(text.strip());
    } catch (NumberFormatException e) {
      throw invalid(key, expected);
    }
    if (value < min || value > max) {
      throw invalid(key, expected);
    }
    return value;
  }

  public long number(String key, long defaultValue, long min) {
    return number(key, defaultValue, min, Long.MAX_VALUE);
  }

  public boolean flag(String key, boolean defaultValue) {
    return switch (get(key).orElse(String.valueOf(defaultValue)).strip().toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw invalid(key, "true or false");
    };
  }

  /** These properties, with others laid over them. */
  public TableProperties with(Map<String, String> overrides) {
    Map<String, String> merged = new HashMap<>(asMap);
    merged.putAll(overrides);
    return new TableProperties(merged);
  }

  public FirnException invalid(String key, String expected) {
    return new FirnException(
        "'" + key + "' must be " + expected + ", not '" + asMap.get(key) + "'");
  }
}
