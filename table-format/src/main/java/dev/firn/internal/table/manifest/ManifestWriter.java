package dev.firn.internal.table.manifest;

import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpecJson;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.SchemaJson;
import dev.firn.internal.table.schema.StructType;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Writes one manifest, for the next snapshot of a table. */
public final class ManifestWriter {
  private final ManifestKind kind;
  private final long snapshotId;
  private final long sequenceNumber;
  private final List<PartitionSummarizer> partitions;
  private final AvroOutput<ManifestEntry> output;
  private ManifestFile.Counts counts = ManifestFile.Counts.ZERO;
  private long minSequenceNumber;

  public ManifestWriter(TableMetadata table, ManifestKind kind, long snapshotId)
      throws IOException {
    this.kind = kind;
    this.snapshotId = snapshotId;
    sequenceNumber = table.history().nextSequenceNumber();
    minSequenceNumber = sequenceNumber;
    Layout layout = table.layout();
    int specId = kind.specId();
    StructType partitionType = layout.partitionType(specId);
    partitions =
        partitionType.fields().stream()
            .map(field -> new PartitionSummarizer((PrimitiveType) field.type()))
            .toList();
    Map<String, String> header =
        Map.of(
            "format-version", String.valueOf(table.formatVersion()),
            "content", kind.holdsDeletes() ? "deletes" : "data",
            "schema", SchemaJson.write(layout.schema()).toString(),
            "schema-id", String.valueOf(layout.currentSchemaId()),
            "partition-spec", PartitionSpecJson.writeFields(layout.spec(specId)).toString(),
            "partition-spec-id", String.valueOf(specId));
    ManifestEntryEncoding encoding =
        new ManifestEntryEncoding(partitionType, table.formatVersion(), sequenceNumber);
    output = new AvroOutput<>(encoding.schema(), header, encoding);
  }

  public void add(ManifestEntry entry) throws IOException {
    output.append(entry);
    counts = counts.plus(entry);
    if (entry.isLive()) {
      minSequenceNumber = Math.min(minSequenceNumber, entry.dataSequenceNumber());
    }
    for (int i = 0; i < partitions.size(); i++) {
      partitions.get(i).add(entry.file().partition().get(i));
    }
  }

  public long sizeBytes() {
    return output.sizeBytes();
  }

  /** Exact, where {@link #sizeBytes} lags by a block. */
  public long flushedBytes() throws IOException {
    return output.flushedBytes();
  }

  /** Returns the content of the file. */
  public byte[] finish() throws IOException {
    return output.finish();
  }

  /** Once it is finished. */
  public ManifestFile describe(String location) {
    return new ManifestFile(
        location,
        output.sizeBytes(),
        kind.specId(),
        kind.holdsDeletes(),
        sequenceNumber,
        minSequenceNumber,
        snapshotId,
        counts,
        partitions.stream().allMatch(PartitionSummarizer::isOrderAgreed)
            ? partitions.stream().map(PartitionSummarizer::summary).toList()
            : null,
        null,
        null);
  }
}
