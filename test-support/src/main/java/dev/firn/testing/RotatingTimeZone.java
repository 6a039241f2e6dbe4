package dev.firn.testing;

import java.util.List;
import java.util.TimeZone;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs each test in one of several JVM time zones, chosen by its name so that a rerun has the same.
 */
public final class RotatingTimeZone implements BeforeEachCallback, AfterEachCallback {
  private static final List<String> ZONES =
      List.of("UTC", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati");
  private static final TimeZone ORIGINAL = TimeZone.getDefault();

  @Override
  public void beforeEach(ExtensionContext context) {
    TimeZone.setDefault(
        TimeZone.getTimeZone(
            ZONES.get(Math.floorMod(context.getDisplayName().hashCode(), ZONES.size()))));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    TimeZone.setDefault(ORIGINAL);
  }
}
