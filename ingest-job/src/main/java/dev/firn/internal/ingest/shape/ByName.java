package dev.firn.internal.ingest.shape;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds a field by its name, or else by one that differs only in case. Most engines cannot read a
 * table that has both.
 */
public final class ByName<T> {
  private final Map<String, T> exact = new LinkedHashMap<>();
  private final Map<String, T> folded = new HashMap<>();

  static String fold(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  public @Nullable T get(String name) {
    T found = exact.get(name);
    return found != null ? found : folded.get(fold(name));
  }

  public void put(String name, T value) {
    exact.put(name, value);
    folded.putIfAbsent(fold(name), value);
  }

  /** In the order of their coming. */
  Collection<T> values() {
    return exact.values();
  }
}
