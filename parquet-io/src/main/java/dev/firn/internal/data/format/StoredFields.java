package dev.firn.internal.data.format;

import java.util.Set;

/**
 * The fields that a data file has, whatever the table's schema is now.
 *
 * @param complete false if a column has no id, so that only its name or position says what it is
 */
public record StoredFields(Set<Integer> ids, boolean complete) {
  public StoredFields {
    ids = Set.copyOf(ids);
  }
}
