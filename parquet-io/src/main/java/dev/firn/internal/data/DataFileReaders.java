package dev.firn.internal.data;

import dev.firn.FirnException;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.parquet.read.ParquetReader;
import dev.firn.internal.partition.PartitionField;
import dev.firn.internal.partition.PartitionSpec;
import dev.firn.internal.partition.Transform;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.storage.InputFile;
import dev.firn.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens the data files that a scan has planned. */
public record DataFileReaders(Storage storage, StructType projection) {

  public ParquetReader open(DataFile file, PartitionSpec spec) throws IOException {
    if (!file.format().equals(DataFile.PARQUET) || file.keyMetadata() != null) {
      throw new FirnException(
          "Cannot read "
              + file.location()
              + ": "
              + (file.keyMetadata() != null ? "encrypted" : file.format())
              + " files are not supported");
    }
    InputFile input;
    try {
      input = storage.open(file.location());
    } catch (NoSuchFileException e) {
      throw new FirnException(
          "The data file "
              + file.location()
              + " does not exist. Its snapshot may have expired during the read",
          e);
    }
    ParquetReader reader = new ParquetReader(input, projection, identityValues(file, spec));
    if (reader.rowCount() != file.recordCount()) {
      reader.close();
      throw new FirnException(
          "Cannot read "
              + file.location()
              + ": it has "
              + reader.rowCount()
              + " rows, but should have "
              + file.recordCount());
    }
    return reader;
  }

  /** Files adopted from Hive tables lack the columns that they are partitioned by. */
  private static Map<Integer, @Nullable Object> identityValues(DataFile file, PartitionSpec spec) {
    Map<Integer, @Nullable Object> values = new HashMap<>();
    List<PartitionField> fields = spec.fields();
    for (int i = 0; i < fields.size(); i++) {
      if (fields.get(i).transform().kind() == Transform.Kind.IDENTITY) {
        values.put(fields.get(i).sourceId(), file.partition().get(i));
      }
    }
    return values;
  }
}
