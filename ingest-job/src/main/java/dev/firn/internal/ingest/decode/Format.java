package dev.firn.internal.ingest.decode;

import dev.firn.FirnException;
import dev.firn.internal.ingest.infer.InferredType;
import dev.firn.internal.sink.input.CheckedColumn;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.Optional;

/**
 * An encoding of records. Its methods throw a {@link FirnException} for a fault of the record, and
 * an {@link IOException} for any other, which must not send a good record to the quarantine.
 */
public interface Format extends Serializable {
  /** Appends a value as one row, to those columns that have no value for it yet. */
  interface Appender {
    void append(byte[] value) throws IOException;
  }

  Appender appender(CheckedColumn row);

  /** The table's shape says what its columns are. */
  InferredType shape(byte[] value, InferredType table) throws IOException;

  /** That of every record, if it is known without seeing one. */
  default Optional<InferredType> statedShape() {
    return Optional.empty();
  }

  /** Greater for a record of a newer schema, whose names and types new columns should have. */
  default int version(byte[] value) {
    return 0;
  }

  /** Whether records can teach it how to read others, so that writers must keep in step. */
  default boolean learnsFromRecords() {
    return false;
  }

  /** The table properties that keep what records have taught it about reading others. */
  default Map<String, String> properties() {
    return Map.of();
  }

  /** Takes up those of a table's properties, which any job may have set. */
  default void recall(Map<String, String> tableProperties) {}

  /** Whether there is no record in the value, as in a tombstone. */
  boolean isBlank(byte[] value);
}
