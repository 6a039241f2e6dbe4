package dev.firn.internal.ingest.replay;

import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.schema.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Writes rows for a quarantine, in one attempt at a commit. */
final class BadRowWriter implements Closeable {
  private static final long WRITE_BYTES = 32 << 20;

  private final Attempt attempt;
  private final StructType columns;
  private final StructVector batch;
  private final PartitionedWriter writer;

  BadRowWriter(Attempt attempt) {
    this.attempt = attempt;
    columns = attempt.base().schema().struct();
    batch = new StructVector(columns.fields());
    writer =
        new PartitionedWriter(
            attempt.storage(),
            Quarantine.targetIn(attempt.base(), attempt.base().schema()),
            () -> DataFileNames.next(attempt.base().uuid(), "merged", 0),
            new WriteResources(
                () -> WRITE_BYTES,
                Path.of(System.getProperty("java.io.tmpdir")),
                WriteResources.DEFAULT_MAX_SPILL_BYTES));
  }

  void write(BadRow row) throws IOException {
    BoxedValues.append(batch, columns, new ArrayList<>(row.values().values()));
    writer.write(batch);
    batch.clear();
  }

  List<DataFile> finish() throws IOException {
    List<DataFile> written = writer.flush();
    written.forEach(file -> attempt.willWrite(file.location()));
    return written;
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }
}
