package dev.firn.internal.benchmarks;

import java.util.Arrays;
import java.util.SplittableRandom;

/** Draws ranks from zero up, each with a probability inverse to the rank plus one. */
final class Zipf {
  private final double[] cumulative;

  Zipf(int size) {
    cumulative = new double[size];
    Arrays.setAll(cumulative, rank -> 1.0 / (rank + 1));
    Arrays.parallelPrefix(cumulative, Double::sum);
  }

  int next(SplittableRandom random) {
    int found =
        Arrays.binarySearch(cumulative, random.nextDouble(cumulative[cumulative.length - 1]));
    return found >= 0 ? found : -found - 1;
  }
}
