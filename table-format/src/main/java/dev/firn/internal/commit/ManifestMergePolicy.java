package dev.firn.internal.commit;

import dev.firn.internal.manifest.ManifestFile;
import dev.firn.internal.metadata.TableProperties;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decides which manifests to merge, as the {@code commit.manifest*} table properties say. */
record ManifestMergePolicy(boolean enabled, long minCount, long targetSizeBytes) {

  static ManifestMergePolicy of(TableProperties properties) {
    return new ManifestMergePolicy(
        properties.flag("commit.manifest-merge.enabled", true),
        properties.number("commit.manifest.min-count-to-merge", 100, 0),
        properties.number("commit.manifest.target-size-bytes", 8 << 20, 1));
  }

  /**
   * Divides manifests into groups that each become one manifest. Only neighbours are merged: in a
   * stream they cover neighbouring times, which keeps partition summaries narrow.
   */
  List<List<ManifestFile>> group(List<ManifestFile> manifests) {
    boolean due = enabled && manifests.stream().filter(this::isMergeable).count() >= minCount;
    List<List<ManifestFile>> groups = new ArrayList<>();
    Map<Integer, List<ManifestFile>> openBySpec = new HashMap<>();
    for (ManifestFile manifest : manifests) {
      if (!due || !isMergeable(manifest)) {
        groups.add(List.of(manifest));
        continue;
      }
      List<ManifestFile> open = openBySpec.get(manifest.specId());
      if (open == null
          || open.stream().mapToLong(ManifestFile::lengthBytes).sum() + manifest.lengthBytes()
              > targetSizeBytes) {
        open = new ArrayList<>();
        openBySpec.put(manifest.specId(), open);
        groups.add(open);
      }
      open.add(manifest);
    }
    return groups;
  }

  private boolean isMergeable(ManifestFile manifest) {
    return !manifest.holdsDeletes() && manifest.lengthBytes() <= targetSizeBytes / 2;
  }
}
