package dev.firn.internal.scan;

import dev.firn.FirnException;
import dev.firn.internal.expression.Expression;
import dev.firn.internal.expression.Predicate;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.manifest.ManifestEntry;
import dev.firn.internal.manifest.ManifestFile;
import dev.firn.internal.manifest.ManifestLists;
import dev.firn.internal.manifest.ManifestReader;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.schema.Schema;
import dev.firn.internal.schema.Type;
import dev.firn.internal.storage.Storage;
import dev.firn.internal.table.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the data files that may hold rows passing a filter. The filter is on columns; what it means
 * for partitions is worked out for each spec. Rows in the files found have yet to be filtered.
 */
public final class Scan {
  private final Storage storage;
  private final TableMetadata metadata;
  private final Expression filter;
  private final Schema schema;
  private final Map<Integer, FileFilter> filtersBySpec = new HashMap<>();

  /** The filter's literals have the types that their columns have in {@code schema}. */
  public Scan(Storage storage, TableMetadata metadata, Schema schema, Expression filter) {
    this.storage = storage;
    this.metadata = metadata;
    this.schema = schema;
    this.filter = filter.map(this::unlessWidened);
  }

  /** Every file of the version that a table has loaded. */
  public static List<DataFile> currentFiles(Table table) throws IOException {
    TableMetadata metadata = table.metadata();
    Optional<Snapshot> current = metadata.history().current();
    return current.isEmpty()
        ? List.of()
        : new Scan(table.storage(), metadata, metadata.schema(), Expression.Constant.TRUE)
            .files(current.get());
  }

  /** The files of a snapshot, oldest first and without their metrics. */
  public List<DataFile> files(Snapshot snapshot) throws IOException {
    return plan(snapshot, ManifestLists.read(storage, snapshot), false);
  }

  /** The files that a snapshot added, without their metrics. */
  public List<DataFile> addedFiles(Snapshot snapshot) throws IOException {
    List<ManifestFile> own =
        ManifestLists.read(storage, snapshot).stream()
            .filter(manifest -> manifest.addedSnapshotId() == snapshot.snapshotId())
            .toList();
    return plan(snapshot, own, true);
  }

  private List<DataFile> plan(Snapshot snapshot, List<ManifestFile> manifests, boolean addedOnly)
      throws IOException {
    List<DataFile> files = new ArrayList<>();
    for (ManifestFile manifest :
        manifests.stream()
            .sorted(Comparator.comparingLong(ManifestFile::minSequenceNumber))
            .toList()) {
      FileFilter fileFilter =
          filtersBySpec.computeIfAbsent(
              manifest.specId(),
              id -> new FileFilter(filter, schema, metadata.layout().spec(id), metadata.layout()));
      if (!manifest.mayHaveLiveFiles() || !fileFilter.mayMatch(manifest)) {
        continue;
      }
      if (manifest.holdsDeletes()) {
        throw new FirnException(
            "Snapshot "
                + snapshot.snapshotId()
                + " of "
                + metadata.location()
                + " has delete files, which Firn cannot apply");
      }
      for (ManifestEntry entry : ManifestReader.read(storage, metadata.layout(), manifest)) {
        // Other writers merge what they add with older entries.
        boolean wanted =
            addedOnly
                ? entry.status() == ManifestEntry.Status.ADDED
                    && entry.snapshotId() == snapshot.snapshotId()
                : entry.isLive();
        if (wanted && fileFilter.mayMatch(entry.file())) {
          files.add(entry.file().withoutMetrics());
        }
      }
    }
    return files;
  }

  /**
   * Partitions and bounds come in a column's newest type. Where that differs, nothing is pruned.
   */
  private Expression unlessWidened(Predicate predicate) {
    Optional<Type.Kind> written =
        schema.column(predicate.fieldId()).map(column -> column.type().kind());
    boolean widened =
        metadata.layout().schemas().stream()
            .filter(other -> other.schemaId() > schema.schemaId())
            .flatMap(other -> other.column(predicate.fieldId()).stream())
            .anyMatch(column -> !written.equals(Optional.of(column.type().kind())));
    return widened ? Expression.Constant.TRUE : predicate;
  }
}
