package dev.firn.internal.table.commit;

import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.partition.PartitionSpec;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Makes sure that deletes of a primary key reach the key's row wherever it is.
 *
 * <p>An equality delete applies within its partition and spec, unless that spec is unpartitioned.
 * Only a manifest says which it is, so the choice can wait for the version that the delete is
 * committed to, whose partitioning may be newer than the writer's.
 */
public final class EqualityScope {
  /** For a writer whose keys may be in any partition. No table has a spec with this id. */
  public static final PartitionSpec GLOBAL = new PartitionSpec(-1, List.of());

  private EqualityScope() {}

  /** The files as the branch's next snapshot must list them. It may add a spec to the attempt. */
  public static List<DeleteFile> widen(Attempt attempt, String branch, List<DeleteFile> deletes)
      throws IOException {
    int specId = attempt.result().layout().defaultSpecId();
    if (deletes.isEmpty()
        || (deletes.stream().allMatch(file -> file.file().specId() == specId)
            && hasAllRowsIn(attempt, branch, specId))) {
      return deletes;
    }
    int global = unpartitioned(attempt).specId();
    return deletes.stream()
        .map(file -> file.withFile(file.file().in(global, Partition.of())))
        .toList();
  }

  private static boolean hasAllRowsIn(Attempt attempt, String branch, int specId)
      throws IOException {
    return attempt.result().layout().specs().size() == 1
        || attempt.manifests(branch).stream()
            .filter(manifest -> !manifest.holdsDeletes())
            .mapToInt(ManifestFile::specId)
            .allMatch(id -> id == specId);
  }

  private static PartitionSpec unpartitioned(Attempt attempt) {
    Layout layout = attempt.result().layout();
    Optional<PartitionSpec> known =
        layout.specs().stream().filter(spec -> spec.fields().isEmpty()).findFirst();
    if (known.isPresent()) {
      return known.get();
    }
    PartitionSpec spec = new PartitionSpec(layout.nextSpecId(), List.of());
    attempt.redefine(List.of(new Update.AddSpec(spec)));
    return spec;
  }
}
