package dev.firn.internal.maintenance.compaction;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.DeleteFilter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.storage.ReadFailure;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The deletes that the base of an attempt has. Each attempt reads only what is new to it. */
public final class CurrentDeletes {
  private static final long BUDGET_BYTES = 64 << 20;

  private final Storage storage;
  private final DeleteFilter filter;
  private final Map<String, List<DeleteFile>> byManifest = new HashMap<>();

  public CurrentDeletes(Table table) {
    storage = table.storage();
    filter =
        new DeleteFilter(
            new DataFileReaders(storage, NameMapping.NONE),
            table.metadata().layout(),
            BUDGET_BYTES);
  }

  public DeleteIndex index(Attempt attempt) throws IOException {
    Layout layout = attempt.base().layout();
    DeleteIndex index = new DeleteIndex(layout);
    for (ManifestFile manifest : attempt.mainManifests()) {
      if (manifest.holdsDeletes() && !byManifest.containsKey(manifest.location())) {
        List<DeleteFile> files = new ArrayList<>();
        ManifestReader.forEachLive(
            storage,
            layout,
            List.of(manifest),
            entry -> files.add(requireNonNull(entry.withoutMetrics().deletes())));
        byManifest.put(manifest.location(), files);
      }
      byManifest.getOrDefault(manifest.location(), List.of()).forEach(index::add);
    }
    return index;
  }

  /** The rows that the task's position deletes or its vector have. */
  public Positions byPosition(FileTask task) throws IOException {
    try {
      return filter.deleted(task.byPositionAlone(), Slice.WHOLE);
    } catch (FirnException e) {
      // Unwrapped, so that callers can tell a delete file that has expired.
      throw ReadFailure.missingFile(e).orElseThrow(() -> e);
    }
  }
}
