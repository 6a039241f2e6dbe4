package dev.firn.internal.benchmarks;

import java.io.IOException;
import java.util.Objects;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;

/** What Apache Iceberg's library finds in a table. */
final class TableContents {
  /** The number of rows, and a hash of all their values that ignores the order of rows. */
  record Digest(long rows, long hash) {}

  private TableContents() {}

  static long dataBytes(Table table) throws IOException {
    long bytes = 0;
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        bytes += task.file().fileSizeInBytes();
      }
    }
    return bytes;
  }

  static Digest digest(Table table) throws IOException {
    long rows = 0;
    long sum = 0;
    try (CloseableIterable<Record> records = IcebergGenerics.read(table).build()) {
      for (Record record : records) {
        long hash = 0;
        for (int i = 0; i < record.size(); i++) {
          hash =
              Long.rotateLeft((hash + Objects.hashCode(record.get(i))) * 0x9E3779B97F4A7C15L, 29);
        }
        sum += hash;
        rows++;
      }
    }
    return new Digest(rows, sum);
  }
}
