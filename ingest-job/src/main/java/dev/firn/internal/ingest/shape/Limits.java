package dev.firn.internal.ingest.shape;

import dev.firn.FirnException;
import java.io.Serializable;

/**
 * What stops a runaway producer.
 *
 * @param columns counts nested fields too
 * @param depth the levels of objects and arrays, of which the record itself is the first
 */
public record Limits(int columns, int depth, int messageBytes) implements Serializable {
  FirnException tooManyColumns() {
    return new FirnException(
        "The table would have more than "
            + columns
            + " columns, which --max-columns allows. An object with arbitrary keys fits a --column of type map or string");
  }

  public FirnException tooDeep() {
    return new FirnException(
        "It is nested deeper than the " + depth + " levels that --max-depth allows");
  }
}
