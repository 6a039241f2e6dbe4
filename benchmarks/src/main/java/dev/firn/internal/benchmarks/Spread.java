package dev.firn.internal.benchmarks;

import java.util.List;
import java.util.Locale;

/** The median and the range of some measurements. */
record Spread(double median, double min, double max) {
  static Spread of(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return new Spread(sorted.get(sorted.size() / 2), sorted.get(0), sorted.get(sorted.size() - 1));
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%6.2f (%.2f to %.2f)", median, min, max);
  }
}
