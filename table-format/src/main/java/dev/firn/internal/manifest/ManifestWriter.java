package dev.firn.internal.manifest;

import dev.firn.internal.metadata.Layout;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.partition.PartitionSpecJson;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.SchemaJson;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Writes one data manifest of one partition spec, for one snapshot. */
public final class ManifestWriter {
  private final int specId;
  private final long snapshotId;
  private final long sequenceNumber;
  private final List<PartitionSummarizer> partitions;
  private final AvroOutput<ManifestEntry> output;
  private ManifestFile.Counts counts = ManifestFile.Counts.ZERO;
  private long minSequenceNumber;

  public ManifestWriter(Layout layout, int specId, long snapshotId, long sequenceNumber)
      throws IOException {
    this.specId = specId;
    this.snapshotId = snapshotId;
    this.sequenceNumber = sequenceNumber;
    this.minSequenceNumber = sequenceNumber;
    StructType partitionType = layout.partitionType(specId);
    partitions =
        partitionType.fields().stream()
            .map(field -> new PartitionSummarizer((PrimitiveType) field.type()))
            .toList();
    Map<String, String> header =
        Map.of(
            "format-version", String.valueOf(TableMetadata.WRITTEN_FORMAT_VERSION),
            "content", "data",
            "schema", SchemaJson.write(layout.schema()).toString(),
            "schema-id", String.valueOf(layout.currentSchemaId()),
            "partition-spec", PartitionSpecJson.writeFields(layout.spec(specId)).toString(),
            "partition-spec-id", String.valueOf(specId));
    ManifestEntryEncoding encoding = new ManifestEntryEncoding(partitionType);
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

  public ManifestFile store(Storage storage, String location) throws IOException {
    output.store(storage, location);
    return new ManifestFile(
        location,
        output.sizeBytes(),
        specId,
        false,
        sequenceNumber,
        minSequenceNumber,
        snapshotId,
        counts,
        partitions.stream().allMatch(PartitionSummarizer::isOrderAgreed)
            ? partitions.stream().map(PartitionSummarizer::summary).toList()
            : null,
        null);
  }
}
