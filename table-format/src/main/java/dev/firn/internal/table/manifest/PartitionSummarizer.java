package dev.firn.internal.table.manifest;

import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Values;
import org.jspecify.annotations.Nullable;

/** Gathers the range of one partition field over the entries of a manifest. */
final class PartitionSummarizer {
  private final PrimitiveType type;
  private boolean containsNull;
  private boolean containsNaN;
  private @Nullable Object lower;
  private @Nullable Object upper;

  PartitionSummarizer(PrimitiveType type) {
    this.type = type;
  }

  void add(@Nullable Object partitionValue) {
    Object value = Values.widen(type, partitionValue);
    if (value == null) {
      containsNull = true;
    } else if (Values.isNaN(value)) {
      containsNaN = true;
    } else {
      lower = lower == null || Values.compare(value, lower) < 0 ? value : lower;
      upper = upper == null || Values.compare(value, upper) > 0 ? value : upper;
    }
  }

  boolean isOrderAgreed() {
    return lower == null || upper == null || Values.isOrderAgreed(type, lower, upper);
  }

  ManifestFile.FieldSummary summary() {
    return new ManifestFile.FieldSummary(
        containsNull,
        containsNaN,
        lower == null ? null : Values.toBytes(type, lower),
        upper == null ? null : Values.toBytes(type, upper));
  }
}
