package dev.firn.internal.maintenance.run;

import java.util.List;
import java.util.Locale;

/** Numbers of bytes for people to read. */
public final class Sizes {
  private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

  private Sizes() {}

  public static String format(long bytes) {
    int unit = (Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
    return String.format(Locale.ROOT, "%.1f", bytes / Math.pow(1024, unit)).replace(".0", "")
        + " "
        + UNITS.get(unit);
  }
}
