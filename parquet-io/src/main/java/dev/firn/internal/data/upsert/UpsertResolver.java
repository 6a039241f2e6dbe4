package dev.firn.internal.data.upsert;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.DeletePublisher;
import dev.firn.internal.data.delete.LiveFile;
import dev.firn.internal.data.delete.LiveFiles;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Publishes upserts as new rows, along with the positions of the rows that they replace.
 *
 * <p>Positions hold for one version of a table, so each attempt at a commit finds them anew. What
 * lasts from one to the next is only what has been read of files, which never change. It belongs to
 * one thread.
 */
public final class UpsertResolver implements Closeable {
  private final String branch;
  private final WriteResources resources;
  private final LiveFiles files = new LiveFiles();
  private final CachedKeyIndex rows;
  private final Tombstones tombstones;
  private final Tombstones retracted;
  private final WaitingChanges waiting;

  /** A snapshot, and what it does to files. */
  public record Published(Snapshot snapshot, FileChanges changes) {}

  public UpsertResolver(String branch, WriteResources resources) {
    this.branch = branch;
    this.resources = resources;
    rows = new CachedKeyIndex(resources.spillDirectory());
    tombstones = Tombstones.ofDeletes(branch, resources.spillDirectory());
    retracted = Tombstones.ofRetractions(branch, resources.spillDirectory());
    waiting = new WaitingChanges(branch);
  }

  /** Adds one snapshot for all the flushes, each of which changes the rows of those before it. */
  public Published publish(
      Attempt attempt, Storage storage, List<FlushedFiles> flushes, Map<String, String> summary)
      throws IOException {
    WrittenFiles written = WrittenFiles.merge(flushes.stream().map(FlushedFiles::files).toList());
    TruncatedRows truncations = new TruncatedRows(attempt, files, resources);
    boolean upserts = !written.deleteFiles().isEmpty() || waiting.areIn(attempt.result());
    if (!upserts && truncations.isEmpty() && ResentRows.fieldIds(attempt.result()).isEmpty()) {
      FileChanges appended = FileChanges.append(written.dataFiles());
      return new Published(
          MirrorState.addChanges(attempt, branch, appended, summary, false), appended);
    }
    try {
      FileChanges changes =
          upserts
              ? resolve(attempt, storage, flushes, truncations)
              : append(attempt, storage, written.dataFiles(), truncations);
      Snapshot snapshot =
          MirrorState.addChanges(attempt, branch, changes, summary, upserts && waiting.areLeft());
      if (upserts) {
        tombstones.record(attempt, snapshot);
        retracted.record(attempt, snapshot);
        waiting.record(attempt, snapshot);
      }
      return new Published(snapshot, changes);
    } catch (FirnException e) {
      throwCauseInStorage(e);
      throw e;
    }
  }

  /** Whether a deleted row must be remembered, so that no older change brings it back. */
  public static boolean keepsTombstones(TableMetadata table) {
    return !table.schema().identifierFieldIds().isEmpty()
        && table.properties().find(TableProperties.SEQUENCE_FIELD).isPresent()
        && table.properties().get(TableProperties.TOMBSTONE_MAX_AGE) > 0;
  }

  /**
   * Adds the snapshot of a DELETE statement, with tombstones where the table keeps them.
   *
   * @param deleted the rows that the changes delete, by the location of their file
   */
  public void publishDelete(
      Attempt attempt,
      Storage storage,
      Map<String, Positions> deleted,
      FileChanges changes,
      Map<String, String> summary)
      throws IOException {
    if (keepsTombstones(attempt.result())) {
      try {
        follow(attempt, storage);
        tombstones.addStored(deleted);
      } catch (FirnException e) {
        throwCauseInStorage(e);
        throw e;
      }
      tombstones.record(attempt, attempt.addSnapshot(branch, changes, summary));
    } else {
      attempt.addSnapshot(branch, changes, summary);
    }
  }

  /** Deletes the files that a version with the last attempt's snapshot has no more use for. */
  public void committed(Storage storage, TableMetadata after) {
    tombstones.deleteReplacedFiles(storage, after);
    retracted.deleteReplacedFiles(storage, after);
    waiting.deleteReplacedFile(storage, after);
  }

  /** On local disk. Any thread may ask. */
  public long indexBytes() {
    return rows.sizeBytes() + tombstones.indexBytes() + retracted.indexBytes();
  }

  @Override
  public void close() throws IOException {
    try (tombstones;
        retracted) {
      rows.close();
    }
  }

  private void follow(Attempt attempt, Storage storage) throws IOException {
    TableMetadata table = attempt.result();
    files.follow(attempt, storage, branch, TruncatedRows.boundedIds(table));
    tombstones.follow(attempt, files);
  }

  private FileChanges resolve(
      Attempt attempt, Storage storage, List<FlushedFiles> flushes, TruncatedRows truncations)
      throws IOException {
    follow(attempt, storage);
    TableMetadata table = attempt.result();
    retracted.follow(attempt, files);
    UpsertApplier resolution =
        new UpsertApplier(table, files, rows, tombstones, retracted, resources, attempt::willWrite);
    PrimaryKeyUpdates moves =
        new PrimaryKeyUpdates(table, files.readers(), waiting.files(table), flushes);
    waiting.write(attempt, resolution.apply(flushes, moves));
    truncations.apply(resolution.added(), resolution.deleted());
    return DeletePublisher.publish(
        attempt, branch, files, resolution.added(), resolution.deleted(), true);
  }

  private FileChanges append(
      Attempt attempt, Storage storage, List<DataFile> dataFiles, TruncatedRows truncations)
      throws IOException {
    files.follow(attempt, storage, branch, TruncatedRows.boundedIds(attempt.result()));
    List<DataFile> added = new ArrayList<>(dataFiles);
    added.forEach(files::addUncommitted);
    Map<LiveFile, Positions> deleted = new LinkedHashMap<>();
    truncations.apply(added, deleted);
    ResentRows.removeCopies(attempt.result(), files, deleted);
    return deleted.isEmpty()
        ? FileChanges.append(added)
        : DeletePublisher.publish(attempt, branch, files, added, deleted, true);
  }

  /** Readers wrap these, and the commit loop knows which to sit out, and which mean a conflict. */
  private static void throwCauseInStorage(FirnException e) throws IOException {
    if (e.getCause() instanceof IOException cause) {
      throw cause instanceof NoSuchFileException || cause instanceof AccessDeniedException
          ? cause
          : new IOException(e.getMessage(), cause);
    }
  }
}
