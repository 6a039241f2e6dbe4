package dev.firn.internal.table.commit;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.Requirement;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.manifest.ManifestCache;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** One try at a commit: collects requirements and updates against one version of the table. */
public final class Attempt {
  private final Storage storage;
  private final ManifestCache own;
  private final TableMetadata base;
  private final Set<Requirement> requirements = new LinkedHashSet<>();
  private final List<Update> updates = new ArrayList<>();
  private final List<String> writtenFiles = new ArrayList<>();
  private final ManifestEdit edit;
  private final boolean mayRepeat;
  private TableMetadata result;
  private boolean usesEdit;

  Attempt(
      Storage storage,
      ManifestCache own,
      TableMetadata base,
      ManifestEdit edit,
      boolean mayRepeat) {
    this.mayRepeat = mayRepeat;
    this.edit = edit;
    this.storage = storage;
    this.own = own;
    this.base = base;
    this.result = base;
    requirements.add(new Requirement.TableUuid(base.uuid()));
  }

  public TableMetadata base() {
    return base;
  }

  public Storage storage() {
    return storage;
  }

  /**
   * The manifests that this commit has rewritten, which are kept from one attempt to the next. Only
   * one snapshot can use them.
   */
  public ManifestEdit edit() {
    return edit;
  }

  public List<ManifestFile> mainManifests() throws IOException {
    return manifests(SnapshotRef.MAIN);
  }

  /** The manifests of a branch that may hold live files. */
  public List<ManifestFile> manifests(String branch) throws IOException {
    return own.live(storage, result.history().parentOn(branch));
  }

  /** The base, with the updates so far. */
  public TableMetadata result() {
    return result;
  }

  /** Makes the commit fail unless a ref is still where the base has it. */
  public void requireUnmoved(String ref) {
    requirements.add(
        new Requirement.RefSnapshotId(
            ref, base.history().head(ref).map(Snapshot::snapshotId).orElse(null)));
  }

  /**
   * For an operation that adds the same files in every attempt, and keeps no record of having done
   * so. If an earlier attempt has landed and expired, the files are in the table already, or after
   * a rollback they are being deleted.
   *
   * <p>Unless the base rules that out, this ends the commit, with its outcome unknown.
   */
  public void requireNoExpiredAttempt() {
    if (mayRepeat) {
      throw new ExpiredAttemptException();
    }
  }

  /** Makes the commit fail unless the base's schema is still the current one. */
  public void requireSameSchema() {
    requirements.add(
        new Requirement.SameId(Requirement.Id.CURRENT_SCHEMA_ID, base.layout().currentSchemaId()));
  }

  /** Adds updates that were worked out for the schemas, specs and sort orders of the base. */
  public void redefine(List<Update> definition) {
    if (!definition.isEmpty()) {
      requirements.addAll(Requirement.SameId.allIn(base));
    }
    definition.forEach(this::add);
  }

  public void add(Update update) {
    result = update.applyTo(result);
    updates.add(update);
  }

  /**
   * Names a file of this attempt alone, which is deleted if the attempt is known to have failed.
   */
  public void willWrite(String location) {
    writtenFiles.add(location);
  }

  public void removeProperties(Set<String> keys) {
    if (!keys.isEmpty()) {
      add(new Update.RemoveProperties(keys));
    }
  }

  /**
   * Writes a snapshot on top of a branch, after any that this attempt has already put there. A
   * branch that does not exist starts from main.
   */
  public Snapshot addSnapshot(String branch, FileChanges changes, Map<String, String> extraSummary)
      throws IOException {
    return addSnapshot(branch, changes, extraSummary, Map.of());
  }

  /**
   * The same, with values for the header of its manifest list. They last as long as the snapshot,
   * and unlike its summary they are not repeated in each metadata file.
   */
  public Snapshot addSnapshot(
      String branch,
      FileChanges changes,
      Map<String, String> extraSummary,
      Map<String, String> listHeader)
      throws IOException {
    SnapshotRef ref = result.history().refs().get(branch);
    if (ref != null && !ref.isBranch()) {
      throw new FirnException("'" + branch + "' is a tag, not a branch");
    }
    String parentRef = ref == null ? SnapshotRef.MAIN : branch;
    requireUnmoved(branch);
    requireUnmoved(parentRef);
    Snapshot snapshot =
        new SnapshotWriter(storage, own, result, changes, writtenFiles)
            .write(result.history().head(parentRef), extraSummary, listHeader);
    usesEdit |= changes.edit().equals(edit);
    add(new Update.AddSnapshot(snapshot));
    add(
        new Update.SetRef(
            branch,
            ref == null
                ? SnapshotRef.branch(snapshot.snapshotId())
                : ref.movedTo(snapshot.snapshotId())));
    return snapshot;
  }

  Commit toCommit() {
    return new Commit(List.copyOf(requirements), updates);
  }

  boolean isEmpty() {
    return updates.isEmpty();
  }

  /** Whether a later version holds a snapshot that this attempt added. */
  boolean landedIn(TableMetadata metadata) {
    return addedSnapshots()
        .anyMatch(added -> metadata.history().snapshots().containsKey(added.snapshotId()));
  }

  /**
   * Whether this attempt's sequence number has been used, by a snapshot that is no longer there.
   */
  boolean mayHaveExpiredIn(TableMetadata metadata) {
    History history = metadata.history();
    return addedSnapshots()
        .map(Snapshot::sequenceNumber)
        .anyMatch(
            number ->
                number <= history.lastSequenceNumber()
                    && history.snapshots().values().stream()
                        .noneMatch(kept -> kept.sequenceNumber() == number));
  }

  private Stream<Snapshot> addedSnapshots() {
    return updates.stream()
        .flatMap(
            update ->
                update instanceof Update.AddSnapshot added
                    ? Stream.of(added.snapshot())
                    : Stream.empty());
  }

  /**
   * Deletes the rewritten manifests that the commit does not use. Safe after an attempt that was,
   * or may have been, applied.
   */
  void deleteUnusedFiles() {
    edit.deleteFiles(storage, usesEdit);
  }

  /** Only for an attempt that is known not to have been applied. */
  void deleteFiles() {
    storage.deleteQuietly(writtenFiles);
  }
}
