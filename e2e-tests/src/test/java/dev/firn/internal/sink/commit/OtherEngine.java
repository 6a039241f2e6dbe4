package dev.firn.internal.sink.commit;

import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.ManifestEdit;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.commit.RollingManifestWriter;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestKind;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.retry.Backoff;
import dev.firn.internal.table.retry.RetryPolicy;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The commits of an engine other than Firn. */
final class OtherEngine {
  private OtherEngine() {}

  /** The file's first column has the ids to delete. */
  static void deleteByEquality(Table table, DataFile file, Map<String, String> summary)
      throws IOException {
    commitOnce(
        table,
        attempt -> {
          ManifestEdit edit = attempt.edit();
          long sequenceNumber = attempt.base().history().nextSequenceNumber();
          RollingManifestWriter manifest = edit.newSeries(attempt, new ManifestKind(0, true));
          manifest.add(
              new ManifestEntry(
                  ManifestEntry.Status.ADDED,
                  edit.snapshotId(),
                  sequenceNumber,
                  null,
                  file,
                  null,
                  new DeleteFile(file, sequenceNumber, List.of(1), null, null)));
          edit.add(new ManifestEdit.Swap(List.of(), manifest.finish(), List.of()));
          attempt.addSnapshot(
              SnapshotRef.MAIN, new FileChanges(Snapshot.DELETE, List.of(), edit), summary);
        });
  }

  static void append(Table table, DataFile file) throws IOException {
    commitOnce(
        table,
        attempt ->
            attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(List.of(file)), Map.of()));
  }

  /** This engine keeps no record of its commits, so it must not repeat one. */
  private static void commitOnce(Table table, Operation operation) throws IOException {
    CommitLoop.commit(table, new Backoff(new RetryPolicy(0, 0, 0, 0), () -> {}), operation);
  }
}
