package dev.firn.internal.cli;

import dev.firn.internal.maintenance.compaction.CompactionPlanner;
import dev.firn.internal.maintenance.run.Sizes;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestLists;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/** How a table's main branch lies on disk, and what maintenance would change about it. */
final class Health {
  private static final int BAR_WIDTH = 40;

  /** Upper limits of the histogram's classes, in bytes. */
  private static final List<Long> CLASSES =
      List.of(64L << 10, 1L << 20, 8L << 20, 32L << 20, 128L << 20, 512L << 20, Long.MAX_VALUE);

  private final long[] filesByClass = new long[CLASSES.size()];
  private final Set<Map.Entry<Integer, Partition>> partitions = new HashSet<>();
  private long smallFiles;
  private long deleteFiles;
  private int manifests;

  private Health() {}

  static Health of(Table table) throws IOException {
    return table.readCurrent(version -> new Health().measure(table.storage(), version));
  }

  private Health measure(Storage storage, TableMetadata table) throws IOException {
    List<ManifestFile> live = ManifestLists.live(storage, table.history().current());
    LongPredicate isSmall = CompactionPlanner.smallIn(table);
    manifests = live.size();
    ManifestReader.forEachLive(
        storage,
        table.layout(),
        live,
        entry -> {
          DataFile file = entry.file();
          if (entry.deletes() != null) {
            deleteFiles++;
            return;
          }
          partitions.add(Map.entry(file.specId(), file.partition()));
          smallFiles += isSmall.test(file.sizeBytes()) ? 1 : 0;
          filesByClass[(int) CLASSES.stream().filter(limit -> file.sizeBytes() >= limit).count()]++;
        });
    return this;
  }

  /** Names and values. */
  Map<String, Long> figures() {
    Map<String, Long> figures = new LinkedHashMap<>();
    figures.put("partitions", (long) partitions.size());
    figures.put("small files", smallFiles);
    figures.put("delete files", deleteFiles);
    figures.put("manifests", (long) manifests);
    return figures;
  }

  List<String> histogram() {
    long most = Math.max(1, LongStream.of(filesByClass).max().orElseThrow());
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < CLASSES.size(); i++) {
      String label =
          i < CLASSES.size() - 1
              ? "under " + Sizes.format(CLASSES.get(i))
              : "from " + Sizes.format(CLASSES.get(i - 1));
      String bar = "#".repeat((int) Math.ceil((double) BAR_WIDTH * filesByClass[i] / most));
      lines.add(
          String.format(Locale.ROOT, "%-14s %9d  %s", label, filesByClass[i], bar).stripTrailing());
    }
    return lines;
  }
}
