package dev.firn.internal.table.progress;

import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.PartitionBounds;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.PartitionField;
import dev.firn.internal.table.partition.Transform;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Type;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** When partitions end, by the column of time that a table is now partitioned by. */
public final class PartitionTimes {
  private final Layout layout;
  private final Column column;

  private PartitionTimes(Layout layout, Column column) {
    this.layout = layout;
    this.column = column;
  }

  /** Empty if no date or timestamp divides the table. */
  public static Optional<PartitionTimes> of(Layout layout) {
    return layout
        .spec()
        .timeColumn(layout.schema())
        .or(
            () ->
                layout.spec().fields().stream()
                    .filter(PartitionTimes::keepsTime)
                    .flatMap(field -> layout.schema().column(field.sourceId()).stream())
                    .filter(PartitionTimes::holdsTime)
                    .findFirst())
        .map(column -> new PartitionTimes(layout, column));
  }

  /**
   * Whether all of a file's partition lies before an instant. Times without a zone count as UTC.
   */
  public boolean endsBy(DataFile file, Instant instant) {
    List<PartitionField> fields = layout.spec(file.specId()).fields();
    return IntStream.range(0, fields.size())
        .anyMatch(i -> endsBy(fields.get(i), file.partition().get(i), instant));
  }

  /** The same for any file of a manifest, as far as its summary tells. */
  public boolean anyMayEndBy(ManifestFile manifest, Instant instant) {
    List<PartitionField> fields = layout.spec(manifest.specId()).fields();
    PartitionBounds bounds = new PartitionBounds(layout, manifest);
    return IntStream.range(0, fields.size())
        .filter(i -> isOfColumn(fields.get(i)))
        .anyMatch(
            i -> bounds.lower(i).map(least -> endsBy(fields.get(i), least, instant)).orElse(true));
  }

  private boolean endsBy(PartitionField field, @Nullable Object value, Instant instant) {
    if (value == null || !isOfColumn(field)) {
      return false;
    }
    long micros = Micros.of(instant);
    long stored = ((Number) value).longValue();
    PrimitiveType type = (PrimitiveType) column.type();
    if (field.transform().isTemporal()) {
      return stored < field.transform().ofMicros(micros);
    }
    return type.isTimestamp()
        ? Math.floorDiv(stored, type.unitsPerMilli()) < instant.toEpochMilli()
        : stored < Math.floorDiv(micros, Micros.PER_DAY);
  }

  private boolean isOfColumn(PartitionField field) {
    return field.sourceId() == column.id() && keepsTime(field);
  }

  private static boolean keepsTime(PartitionField field) {
    return field.transform().isTemporal() || field.transform().kind() == Transform.Kind.IDENTITY;
  }

  private static boolean holdsTime(Column column) {
    return column.type() instanceof PrimitiveType type
        && (type.isTimestamp() || type.kind() == Type.Kind.DATE);
  }
}
