package dev.firn.internal.maintenance.conversion;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.scan.FileTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the data files that the equality deletes of a conversion apply to. Each attempt reads only
 * the manifests that are new to it, so that it gets in beside a busy sink.
 */
final class AffectedFiles {
  /**
   * What one version of the table holds.
   *
   * @param inputs the live entries of the conversion's data files, by location
   * @param neededByNoOtherFile the ids of equality deletes
   */
  record Findings(Map<String, List<ManifestEntry>> inputs, Set<String> neededByNoOtherFile) {}

  /** The inputs in one manifest, and the deletes that apply there and were not converted. */
  private record Contents(List<ManifestEntry> inputs, Set<String> needed) {}

  private final Map<String, FileTask> inputs;
  private final Set<String> candidates;
  private final Set<String> indexed = new HashSet<>();
  private final Map<String, Contents> byManifest = new HashMap<>();
  private @Nullable DeleteIndex index;

  AffectedFiles(Map<String, FileTask> inputs) {
    this.inputs = inputs;
    candidates =
        inputs.values().stream()
            .flatMap(input -> input.deletes().stream())
            .filter(DeleteFile::isEquality)
            .map(DeleteFile::id)
            .collect(Collectors.toSet());
  }

  Findings find(Attempt attempt) throws IOException {
    List<ManifestFile> manifests = attempt.mainManifests();
    if (index == null) {
      index = index(attempt, manifests);
    }
    Map<String, List<ManifestEntry>> found = new HashMap<>();
    Set<String> unneeded = new HashSet<>(indexed);
    for (ManifestFile manifest : manifests) {
      if (!manifest.holdsDeletes()) {
        Contents contents = byManifest.get(manifest.location());
        if (contents == null) {
          contents = read(attempt, manifest, index);
          byManifest.put(manifest.location(), contents);
        }
        unneeded.removeAll(contents.needed());
        for (ManifestEntry entry : contents.inputs()) {
          found.computeIfAbsent(entry.file().location(), unused -> new ArrayList<>()).add(entry);
        }
      }
    }
    return new Findings(found, unneeded);
  }

  /** From the manifests, since a plan has forgotten the bounds of the keys. */
  private DeleteIndex index(Attempt attempt, List<ManifestFile> manifests) throws IOException {
    DeleteIndex bounded = new DeleteIndex(attempt.base().layout());
    indexed.clear();
    ManifestReader.forEachLive(
        attempt.storage(),
        attempt.base().layout(),
        manifests.stream().filter(ManifestFile::holdsDeletes).toList(),
        entry -> {
          DeleteFile deletes = requireNonNull(entry.deletes());
          if (candidates.contains(deletes.id())) {
            bounded.add(deletes);
            indexed.add(deletes.id());
          }
        });
    return bounded;
  }

  private Contents read(Attempt attempt, ManifestFile manifest, DeleteIndex deletes)
      throws IOException {
    Contents contents = new Contents(new ArrayList<>(), new HashSet<>());
    ManifestReader.forEachLive(
        attempt.storage(),
        attempt.base().layout(),
        List.of(manifest),
        entry -> {
          Set<String> applying =
              deletes.forEntry(entry).stream()
                  .map(DeleteFile::id)
                  .collect(Collectors.toCollection(HashSet::new));
          FileTask input = inputs.get(entry.file().location());
          if (input != null) {
            contents.inputs().add(entry.withoutMetrics());
            input.deletes().forEach(file -> applying.remove(file.id()));
          }
          contents.needed().addAll(applying);
        });
    return contents;
  }
}
