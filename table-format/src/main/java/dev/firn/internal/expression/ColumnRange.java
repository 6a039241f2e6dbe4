package dev.firn.internal.expression;

import dev.firn.internal.schema.Bytes;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.Type;
import dev.firn.internal.schema.Values;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one field's values within a manifest, a partition or a file.
 *
 * @param mayHaveValue whether there may be a value that is neither null nor NaN
 * @param lower at most every such value, or null if unknown
 */
public record ColumnRange(
    boolean mayHaveNull,
    boolean mayHaveNaN,
    boolean mayHaveValue,
    @Nullable Object lower,
    @Nullable Object upper) {
  public static final ColumnRange UNKNOWN = new ColumnRange(true, true, true, null, null);

  public static ColumnRange of(@Nullable Object value) {
    boolean ordinary = value != null && !Values.isNaN(value);
    return new ColumnRange(value == null, Values.isNaN(value), ordinary, value, value);
  }

  /** A range from serialized bounds, ignoring those that other writers are known to get wrong. */
  public static ColumnRange of(
      PrimitiveType type,
      boolean mayHaveNull,
      boolean mayHaveNaN,
      boolean mayHaveValue,
      @Nullable Bytes lowerBound,
      @Nullable Bytes upperBound) {
    Object lower = lowerBound == null ? null : Values.fromBytes(type, lowerBound);
    Object upper = upperBound == null ? null : Values.fromBytes(type, upperBound);
    // Early writers let NaN into bounds, and Apache Iceberg's Java orders uuids as signed numbers.
    boolean trusted = !Values.isNaN(lower) && !Values.isNaN(upper) && type.kind() != Type.Kind.UUID;
    return new ColumnRange(
        mayHaveNull,
        mayHaveNaN && type.isFloatingPoint(),
        mayHaveValue,
        trusted ? lower : null,
        trusted ? upper : null);
  }
}
