package dev.firn.internal.compaction;

import dev.firn.internal.manifest.DataFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Chooses the files to rewrite together: small ones of one partition, in the order of commit.
 *
 * @param thorough whether to rewrite a file even to add little to it. A job that did so every round
 *     would rewrite the same rows over and over.
 */
record BinPacker(long targetBytes, boolean thorough) {

  List<List<DataFile>> pack(List<DataFile> files) {
    Map<Object, List<DataFile>> byPartition =
        files.stream()
            .filter(this::isSmall)
            .collect(
                Collectors.groupingBy(
                    file -> Map.entry(file.specId(), file.partition()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    List<List<DataFile>> bins = new ArrayList<>();
    for (List<DataFile> partition : byPartition.values()) {
      long room = 0;
      for (DataFile file : partition) {
        if (file.sizeBytes() > room) {
          bins.add(new ArrayList<>());
          room = targetBytes;
        }
        bins.get(bins.size() - 1).add(file);
        room -= file.sizeBytes();
      }
    }
    return bins.stream()
        .map(bin -> thorough ? bin : withoutDominantFiles(bin))
        .filter(bin -> bin.size() > 1)
        .toList();
  }

  private boolean isSmall(DataFile file) {
    return file.format().equals(DataFile.PARQUET)
        && file.sizeBytes() < targetBytes - targetBytes / 4;
  }

  /** A file waits until the others come to half its size, so each rewrite grows it by that much. */
  private static List<DataFile> withoutDominantFiles(List<DataFile> bin) {
    List<DataFile> rest = new ArrayList<>(bin);
    long total = bin.stream().mapToLong(DataFile::sizeBytes).sum();
    for (DataFile largest :
        bin.stream().sorted(Comparator.comparingLong(DataFile::sizeBytes).reversed()).toList()) {
      if (largest.sizeBytes() <= 2 * (total - largest.sizeBytes())) {
        break;
      }
      rest.remove(largest);
      total -= largest.sizeBytes();
    }
    return rest;
  }
}
