package dev.firn.internal.table.commit;

import static java.util.Objects.requireNonNullElse;

import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestCache;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestKind;
import dev.firn.internal.table.manifest.ManifestLists;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.manifest.ManifestWriter;
import dev.firn.internal.table.metadata.MetadataFileNames;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes the manifests and the manifest list of one new snapshot. */
final class SnapshotWriter {
  private final Storage storage;
  private final ManifestCache own;
  private final ManifestMergePolicy mergePolicy;
  private final TableMetadata base;
  private final FileChanges changes;
  private final List<String> writtenFiles;
  private final long snapshotId;
  private final long sequenceNumber;

  /** Each file is added to {@code writtenFiles} before it is created. */
  SnapshotWriter(
      Storage storage,
      ManifestCache own,
      TableMetadata base,
      FileChanges changes,
      List<String> writtenFiles) {
    this.storage = storage;
    this.own = own;
    this.base = base;
    this.changes = changes;
    this.writtenFiles = writtenFiles;
    mergePolicy = ManifestMergePolicy.of(base.properties());
    snapshotId = changes.edit().snapshotId();
    sequenceNumber = base.history().nextSequenceNumber();
  }

  Snapshot write(
      Optional<Snapshot> parent, Map<String, String> extraSummary, Map<String, String> listHeader)
      throws IOException {
    List<ManifestFile> manifests = manifests(own.live(storage, parent));
    Snapshot.RowIds rowIds = assignRowIds(manifests);
    Snapshot snapshot =
        new Snapshot(
            snapshotId,
            parent.map(Snapshot::snapshotId).orElse(null),
            sequenceNumber,
            base.nextTimestampMillis(),
            noted(MetadataFileNames.manifestList(base, snapshotId)),
            List.of(),
            SnapshotSummary.of(parent, changes, extraSummary),
            base.layout().currentSchemaId(),
            rowIds);
    ManifestLists.write(storage, snapshot, manifests, listHeader);
    own.addList(snapshot, manifests);
    return snapshot;
  }

  private List<ManifestFile> manifests(List<ManifestFile> inherited) throws IOException {
    ManifestEdit edit = changes.edit();
    int swaps = edit.swaps().size();
    List<ManifestFile> untouched = edit.rebase(inherited);
    if (edit.swaps().size() != swaps) {
      throw new IllegalStateException("The edit was not made for the parent of its snapshot");
    }
    List<ManifestFile> manifests = addedManifests();
    edit.results().forEach(manifest -> manifests.add(manifest.committedAt(sequenceNumber)));
    if (swaps > 0 && !addsRows()) {
      // A merge would make maintenance slow to commit, and each retry as well.
      manifests.addAll(untouched);
      return manifests;
    }
    // This snapshot's own manifests stay apart, so that an incremental read opens only those.
    for (List<ManifestFile> group : mergePolicy.group(untouched)) {
      manifests.addAll(group.size() == 1 ? group : merge(group));
    }
    return manifests;
  }

  private boolean addsRows() {
    return !changes.added().isEmpty() && !changes.operation().equals(Snapshot.REPLACE);
  }

  private List<ManifestFile> addedManifests() throws IOException {
    Map<ManifestKind, RollingManifestWriter> byKind =
        new TreeMap<>(
            Comparator.comparing(ManifestKind::holdsDeletes).thenComparing(ManifestKind::specId));
    for (FileChanges.NewFile added : changes.added()) {
      byKind
          .computeIfAbsent(new ManifestKind(added.file().specId(), false), this::newSeries)
          .add(
              ManifestEntry.added(
                  snapshotId,
                  requireNonNullElse(added.sequenceNumber(), sequenceNumber),
                  added.file()));
    }
    for (DeleteFile added : changes.addedDeletes()) {
      byKind
          .computeIfAbsent(new ManifestKind(added.file().specId(), true), this::newSeries)
          .add(ManifestEntry.added(snapshotId, sequenceNumber, added));
    }
    List<ManifestFile> manifests = new ArrayList<>();
    for (RollingManifestWriter series : byKind.values()) {
      manifests.addAll(series.finish());
    }
    return manifests;
  }

  private List<ManifestFile> merge(List<ManifestFile> group) throws IOException {
    RollingManifestWriter merged = newSeries(ManifestKind.of(group.get(0)));
    for (ManifestFile manifest : group) {
      new ManifestReader(base.layout(), manifest, own.content(storage, manifest))
          .forEachLive(entry -> merged.add(entry.asExisting()));
    }
    return merged.finish();
  }

  /** Reserves an id for every row of each data manifest that has none yet, from format v3 on. */
  private Snapshot.@Nullable RowIds assignRowIds(List<ManifestFile> manifests) {
    Long first = base.history().nextRowId();
    if (first == null) {
      return null;
    }
    long next = first;
    for (int i = 0; i < manifests.size(); i++) {
      ManifestFile manifest = manifests.get(i);
      ManifestFile.Counts counts = manifest.counts();
      if (!manifest.holdsDeletes() && manifest.firstRowId() == null && counts != null) {
        manifests.set(i, manifest.withFirstRowId(next));
        next += counts.addedRows() + counts.existingRows();
      }
    }
    return new Snapshot.RowIds(first, next - first);
  }

  private RollingManifestWriter newSeries(ManifestKind kind) {
    return new RollingManifestWriter(base, kind, snapshotId, this::store);
  }

  private ManifestFile store(ManifestWriter writer) throws IOException {
    byte[] content = writer.finish();
    ManifestFile manifest = writer.describe(noted(MetadataFileNames.manifest(base)));
    storage.write(manifest.location(), content);
    if (mergePolicy.isMergeable(manifest)) {
      own.addManifest(manifest, content);
    }
    return manifest;
  }

  private String noted(String location) {
    writtenFiles.add(location);
    return location;
  }
}
