package dev.firn.testing;

import dev.firn.internal.table.catalog.Catalog;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.function.Executable;

/** A table whose first commit is overtaken, after it has been prepared and before it is sent. */
public final class OvertakenTable {
  private OvertakenTable() {}

  public static Table open(Path directory, Executable rival) throws IOException {
    TableAddress address = TableAddress.of(directory.toString());
    Catalog real = address.catalog().connect();
    AtomicBoolean first = new AtomicBoolean(true);
    InvocationHandler overtaken =
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit") && first.getAndSet(false)) {
            rival.execute();
          }
          try {
            return method.invoke(real, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    Catalog catalog =
        (Catalog)
            Proxy.newProxyInstance(
                Catalog.class.getClassLoader(), new Class<?>[] {Catalog.class}, overtaken);
    return Table.load(catalog, address.name(), address.storage()).orElseThrow();
  }
}
