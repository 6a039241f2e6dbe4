package dev.firn.internal.data;

import dev.firn.internal.avro.AvroFieldIds;
import dev.firn.internal.file.StoredFields;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.parquet.read.ParquetFieldIds;
import dev.firn.internal.storage.InputFile;
import dev.firn.internal.storage.Storage;
import java.io.IOException;

/** Finds out which fields a Parquet or Avro file has, without reading its rows. */
public final class DataFileFields {
  private DataFileFields() {}

  public static StoredFields read(Storage storage, DataFile file) throws IOException {
    try (InputFile input = storage.open(file.location())) {
      return file.format().equals(DataFile.PARQUET)
          ? ParquetFieldIds.read(input)
          : AvroFieldIds.read(input);
    }
  }
}
