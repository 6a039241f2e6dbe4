package dev.firn.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Assumptions;

/**
 * Real input from the directory in the property {@code firn.data}. Tests that need it are skipped
 * where it is absent.
 */
public final class SharedData {
  private SharedData() {}

  public static Path projectRoot() {
    return Path.of(System.getProperty("firn.root", "..")).toAbsolutePath().normalize();
  }

  public static Path require(String name) {
    Path path =
        projectRoot().resolve(System.getProperty("firn.data", "../shared/data")).resolve(name);
    Assumptions.assumeTrue(Files.exists(path), () -> path + " is absent");
    return path;
  }
}
