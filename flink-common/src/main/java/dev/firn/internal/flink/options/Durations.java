package dev.firn.internal.flink.options;

import dev.firn.FirnException;
import java.time.Duration;
import org.apache.flink.util.TimeUtils;

/** Durations as users type them in flags. */
public final class Durations {
  private Durations() {}

  /**
   * Flink would take a bare number for milliseconds, and someone who meant days would lose history.
   */
  public static Duration parse(String text) {
    String advice = "'" + text + "' is not a duration with a unit, such as 0s, 30min or 3d";
    if (text.matches("\\s*0*[1-9]\\d*\\s*")) {
      throw new FirnException(advice);
    }
    try {
      return TimeUtils.parseDuration(text);
    } catch (IllegalArgumentException e) {
      throw new FirnException(advice, e);
    }
  }
}
