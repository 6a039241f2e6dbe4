package dev.firn.sink;

import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.load.TableLoader;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.OutputFile;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;

/** A real table on local disk, whose storage calls a test can delay or fail from outside a job. */
public final class FaultyTable implements TableLoader {
  private static final long serialVersionUID = 1L;
  private static final Map<String, Hook> HOOKS = new ConcurrentHashMap<>();

  /**
   * Stands in for a call, which is named for its method, or "startFinishing" for completing a data
   * file.
   */
  public interface Hook {
    Object around(String call, Callable<Object> proceed) throws Exception;
  }

  private final String location;

  public FaultyTable(Path path) {
    location = TableAddress.of(path.toString()).toString();
  }

  public void intercept(Hook hook) {
    HOOKS.put(location, hook);
  }

  void heal() {
    HOOKS.remove(location);
  }

  @Override
  public Storage storage() {
    return hooked(Storage.class, new LocalStorage());
  }

  @Override
  public Table open() throws IOException {
    return Table.load(
            new DirectoryCatalog(storage(), location.substring(0, location.lastIndexOf('/'))),
            TableName.of(Locations.fileName(location)),
            storage())
        .orElseThrow();
  }

  @Override
  public String toString() {
    return location;
  }

  private <T> T hooked(Class<T> type, T real) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          Object result =
              HOOKS
                  .getOrDefault(location, (call, proceed) -> proceed.call())
                  .around(
                      method.getName(),
                      () -> {
                        try {
                          return method.invoke(real, arguments);
                        } catch (InvocationTargetException e) {
                          throw (Exception) e.getCause();
                        }
                      });
          return result instanceof OutputFile file && file.location().endsWith(".parquet")
              ? hooked(OutputFile.class, file)
              : result;
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
