package dev.firn.internal.table.manifest;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What all the files of a manifest have in common. */
public record ManifestKind(int specId, boolean holdsDeletes) {
  public static ManifestKind of(ManifestFile manifest) {
    return new ManifestKind(manifest.specId(), manifest.holdsDeletes());
  }

  /** Keeps the order of the manifests. */
  public static Map<ManifestKind, List<ManifestFile>> group(List<ManifestFile> manifests) {
    return manifests.stream()
        .collect(Collectors.groupingBy(ManifestKind::of, LinkedHashMap::new, Collectors.toList()));
  }
}
