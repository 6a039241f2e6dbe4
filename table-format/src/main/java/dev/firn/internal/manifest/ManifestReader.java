package dev.firn.internal.manifest;

import dev.firn.FirnException;
import dev.firn.internal.metadata.Layout;
import dev.firn.internal.partition.Partition;
import dev.firn.internal.schema.Bytes;
import dev.firn.internal.schema.Field;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.schema.ValueText;
import dev.firn.internal.schema.Values;
import dev.firn.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads the entries of a manifest. */
public final class ManifestReader {
  private final ManifestFile manifest;
  private final StructType partitionType;

  private ManifestReader(ManifestFile manifest, StructType partitionType) {
    this.manifest = manifest;
    this.partitionType = partitionType;
  }

  /** Partition values come back in the types that their columns have now. */
  public static List<ManifestEntry> read(Storage storage, Layout layout, ManifestFile manifest)
      throws IOException {
    ManifestReader reader = new ManifestReader(manifest, layout.partitionType(manifest.specId()));
    List<ManifestEntry> entries = AvroRecord.read(storage, manifest.location(), reader::entry);
    ManifestFile.Counts counts = manifest.counts();
    long live = entries.stream().filter(ManifestEntry::isLive).count();
    if (counts != null && live < counts.addedFiles() + counts.existingFiles()) {
      throw new FirnException(
          "Cannot read "
              + manifest.location()
              + ": it has "
              + live
              + " live files, but should have "
              + (counts.addedFiles() + counts.existingFiles()));
    }
    return entries;
  }

  private ManifestEntry entry(AvroRecord in) {
    ManifestEntry.Status status = ManifestEntry.Status.of(in.intValue(0));
    // Only added entries inherit, but everything in a v1 manifest has sequence number zero.
    boolean inherits = status == ManifestEntry.Status.ADDED || manifest.sequenceNumber() == 0;
    Long fileSequenceNumber = (Long) in.value(4);
    if (fileSequenceNumber == null && inherits) {
      fileSequenceNumber = manifest.sequenceNumber();
    }
    return new ManifestEntry(
        status,
        in.longValue(1, manifest.addedSnapshotId()),
        in.longValue(3, manifest.sequenceNumber()),
        fileSequenceNumber,
        file(in.record(2)));
  }

  private DataFile file(AvroRecord in) {
    return new DataFile(
        (String) in.required(100),
        ((String) in.required(101)).toUpperCase(Locale.ROOT),
        manifest.specId(),
        partition(in.record(102)),
        in.longValue(103),
        in.longValue(104),
        metrics(in),
        in.list(132).stream().map(Long.class::cast).toList(),
        (Integer) in.value(140),
        (Bytes) in.value(131));
  }

  private Partition partition(AvroRecord in) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Field field : partitionType.fields()) {
      if (!in.hasField(field.id())) {
        throw new FirnException(
            "its partitions lack the field '" + field.name() + "' with id " + field.id());
      }
      values.add(promote((PrimitiveType) field.type(), in.value(field.id())));
    }
    return new Partition(values);
  }

  private static @Nullable Object promote(PrimitiveType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.kind()) {
      case DECIMAL -> Values.fromBytes(type, (Bytes) value);
      case UUID -> value instanceof String text ? ValueText.parse(type, text) : value;
      default -> Values.widen(type, value);
    };
  }

  private static Map<Integer, ColumnMetrics> metrics(AvroRecord in) {
    Set<Integer> ids = new HashSet<>();
    Map<Integer, Object> sizes = pairs(in, 108, 117, ids);
    Map<Integer, Object> values = pairs(in, 109, 119, ids);
    Map<Integer, Object> nulls = pairs(in, 110, 121, ids);
    Map<Integer, Object> nans = pairs(in, 137, 138, ids);
    Map<Integer, Object> lower = pairs(in, 125, 126, ids);
    Map<Integer, Object> upper = pairs(in, 128, 129, ids);
    Map<Integer, ColumnMetrics> metrics = new HashMap<>();
    for (Integer id : ids) {
      metrics.put(
          id,
          new ColumnMetrics(
              (Long) sizes.get(id),
              (Long) values.get(id),
              (Long) nulls.get(id),
              (Long) nans.get(id),
              (Bytes) lower.get(id),
              (Bytes) upper.get(id)));
    }
    return metrics;
  }

  /** In each of these maps, the id of the value follows that of the key. */
  private static Map<Integer, Object> pairs(
      AvroRecord in, int mapId, int keyId, Set<Integer> keys) {
    Map<Integer, Object> map = new HashMap<>();
    for (AvroRecord pair : in.records(mapId)) {
      map.put(pair.intValue(keyId), pair.required(keyId + 1));
    }
    keys.addAll(map.keySet());
    return map;
  }
}
