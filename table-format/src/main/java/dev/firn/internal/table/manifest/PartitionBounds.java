package dev.firn.internal.table.manifest;

import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.schema.Values;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The range of partitions that a manifest covers, as far as its manifest list says. */
public final class PartitionBounds {
  private final List<Field> fields;
  private final @Nullable List<ManifestFile.FieldSummary> summaries;

  public PartitionBounds(Layout layout, ManifestFile manifest) {
    fields = layout.partitionType(manifest.specId()).fields();
    List<ManifestFile.FieldSummary> listed = manifest.partitions();
    summaries = listed != null && listed.size() == fields.size() ? listed : null;
  }

  public Optional<Object> lower(int field) {
    return bound(field, ManifestFile.FieldSummary::lowerBound);
  }

  public Optional<Object> upper(int field) {
    return bound(field, ManifestFile.FieldSummary::upperBound);
  }

  public boolean mayContain(Partition partition) {
    for (int i = 0; i < fields.size(); i++) {
      Object value = Values.widen((PrimitiveType) fields.get(i).type(), partition.get(i));
      if (value != null
          && !Values.isNaN(value)
          && (lower(i).filter(bound -> Values.compare(value, bound) < 0).isPresent()
              || upper(i).filter(bound -> Values.compare(value, bound) > 0).isPresent())) {
        return false;
      }
    }
    return true;
  }

  /** Writers order uuids differently, and old ones have let NaN into bounds. */
  private Optional<Object> bound(
      int field, Function<ManifestFile.FieldSummary, @Nullable Bytes> which) {
    if (summaries == null || field >= fields.size()) {
      return Optional.empty();
    }
    PrimitiveType type = (PrimitiveType) fields.get(field).type();
    return Optional.ofNullable(which.apply(summaries.get(field)))
        .filter(unused -> type.kind() != Type.Kind.UUID)
        .map(bytes -> Values.fromBytes(type, bytes))
        .filter(value -> !Values.isNaN(value));
  }
}
