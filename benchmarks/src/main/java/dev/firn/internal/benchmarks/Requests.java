package dev.firn.internal.benchmarks;

import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Counts the calls that would each be a request to an object store. */
final class Requests {
  enum Kind {
    WRITES,
    MANIFEST_READS,
    OTHER_READS,
    LOOKUPS,
    RENAMES,
    DELETES
  }

  private final Map<Kind, Long> counts = new EnumMap<>(Kind.class);

  synchronized void count(Kind kind) {
    counts.merge(kind, 1L, Long::sum);
  }

  /** Manifest lists count as manifests. */
  void countRead(String location) {
    count(location.endsWith(".avro") ? Kind.MANIFEST_READS : Kind.OTHER_READS);
  }

  synchronized void clear() {
    counts.clear();
  }

  synchronized double mean(Kind kind, int commits) {
    return (double) counts.getOrDefault(kind, 0L) / commits;
  }

  String describe(int commits) {
    return Stream.of(Kind.values())
        .map(
            kind ->
                String.format(
                    Locale.ROOT,
                    "%.2f %s",
                    mean(kind, commits),
                    kind.name().toLowerCase(Locale.ROOT).replace('_', ' ')))
        .collect(Collectors.joining(", "));
  }

  /** Firn's local storage, counted here. */
  Storage storage() {
    Storage local = new LocalStorage();
    return (Storage)
        Proxy.newProxyInstance(
            Storage.class.getClassLoader(),
            new Class<?>[] {Storage.class},
            (proxy, method, args) -> {
              switch (method.getName()) {
                case "create", "write", "publish", "replace" -> count(Kind.WRITES);
                case "open", "readAll" -> countRead((String) args[0]);
                case "stat", "list", "listDirectories", "walk" -> count(Kind.LOOKUPS);
                case "delete" -> count(Kind.DELETES);
                default -> {
                  if (method.isDefault()) {
                    return InvocationHandler.invokeDefault(proxy, method, args);
                  }
                }
              }
              try {
                return method.invoke(local, args);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            });
  }
}
