package dev.firn.internal.demo;

import dev.firn.FirnException;
import java.util.BitSet;

/** Counts event ids, and notices any that come twice. Thread-safe. */
final class Tally {
  private final BitSet seen = new BitSet();
  private int total;

  synchronized void add(long id) {
    seen.set(Math.toIntExact(id));
    total++;
  }

  synchronized int total() {
    return total;
  }

  /** Fails unless each id below {@code expected} came exactly once. */
  synchronized void check(String what, int expected) {
    int missing = expected - seen.get(0, expected).cardinality();
    if (missing != 0 || total != expected) {
      throw new FirnException(
          "Of "
              + expected
              + " events produced, "
              + total
              + " were "
              + what
              + ", and "
              + missing
              + " are missing");
    }
  }
}
