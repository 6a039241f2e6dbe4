package dev.firn.internal.ingest.shape;

import dev.firn.internal.schema.Field;
import dev.firn.internal.schema.PrimitiveType;
import java.util.Objects;

/**
 * Iceberg cannot turn a column of whole numbers into one of doubles. Fractions that come later
 * therefore go into a column beside it, which its comment tells from one that a producer sent.
 */
public final class Fractions {
  private Fractions() {}

  public static Field beside(Field whole) {
    return new Field(
        0,
        whole.name() + "_double",
        PrimitiveType.DOUBLE,
        false,
        "The values of " + whole.name() + " that came as fractions",
        null,
        null);
  }

  public static boolean isBeside(Field whole, Field other) {
    return Widening.isWhole(whole.type())
        && other.type().equals(PrimitiveType.DOUBLE)
        && Objects.equals(other.doc(), beside(whole).doc());
  }
}
