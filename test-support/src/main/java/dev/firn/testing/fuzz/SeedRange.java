package dev.firn.testing.fuzz;

import java.io.IOException;

/** The seeds of a test, which {@code -Dfirn.first-seed} and {@code -Dfirn.seeds} choose. */
public record SeedRange(long first, int count) {
  /** With fewer seeds, all of them may have the same outcome by chance. */
  private static final int SEEDS_FOR_EVERY_OUTCOME = 40;

  /** What a test does with one seed. */
  public interface Check {
    void run(long seed) throws IOException;
  }

  public static SeedRange withDefault(int count) {
    return new SeedRange(
        Long.getLong("firn.first-seed", 0), Integer.getInteger("firn.seeds", count));
  }

  /** Stops at the first failure, and says how to repeat it. */
  public void forEach(Check check) {
    for (long seed = first; seed < end(); seed++) {
      try {
        check.run(seed);
      } catch (AssertionError | IOException | RuntimeException e) {
        throw new AssertionError(flagsFor(seed) + ": " + e.getMessage(), e);
      }
    }
  }

  /** Whether a test may expect a mix of outcomes, which it cannot when one seed is repeated. */
  public boolean coversEveryOutcome() {
    return count >= SEEDS_FOR_EVERY_OUTCOME;
  }

  long end() {
    return first + count;
  }

  static String flagsFor(long seed) {
    return "-Dfirn.first-seed=" + seed + " -Dfirn.seeds=1";
  }
}
