package dev.firn.internal.maintenance.compaction;

import dev.firn.internal.table.scan.FileTask;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;

/**
 * Chooses which files of one partition to rewrite together.
 *
 * <p>While rows still arrive, a file is rewritten only into one ten times its size, or a full-size
 * one, so a row is rewritten a few times however often the job runs. Once the partition has
 * settled, a final pass packs what is left.
 *
 * @param once whether this is a single run, which packs all that is cheap to pack
 */
record BinPacker(long targetBytes, boolean once) {
  private static final int TIER_FACTOR = 10;

  /** The data and delete files of a bin, whose description has to fit one message. */
  private static final int MAX_FILES = 10_000;

  /** Files to rewrite together. */
  record Bin(List<FileTask> files, FileGroup.Reason reason) {}

  boolean isSmall(long bytes) {
    return bytes < targetBytes - targetBytes / 4;
  }

  /**
   * Takes small files and due ones, oldest first.
   *
   * @param due why a file must be rewritten, even if it is alone
   */
  List<Bin> pack(
      List<FileTask> files, boolean settled, Function<FileTask, Optional<FileGroup.Reason>> due) {
    List<Bin> bins = new ArrayList<>();
    for (List<FileTask> bin : cut(files)) {
      Bin packed = choose(bin, settled);
      Set<FileTask> chosen = Collections.newSetFromMap(new IdentityHashMap<>());
      if (packed.files().size() > 1) {
        chosen.addAll(packed.files());
      }
      Optional<FileGroup.Reason> urgent =
          bin.stream().flatMap(due.andThen(Optional::stream)).findFirst();
      List<FileTask> inOrder =
          bin.stream()
              .filter(file -> chosen.contains(file) || due.apply(file).isPresent())
              .toList();
      if (!inOrder.isEmpty()) {
        bins.add(
            new Bin(
                inOrder,
                settled && !chosen.isEmpty() ? packed.reason() : urgent.orElse(packed.reason())));
      }
    }
    return bins;
  }

  /** Into runs that each fill a file, at most. */
  List<List<FileTask>> cut(List<FileTask> files) {
    List<List<FileTask>> bins = new ArrayList<>();
    long room = -1;
    int described = 0;
    for (FileTask file : files) {
      if (file.file().sizeBytes() > room || described >= MAX_FILES) {
        bins.add(new ArrayList<>());
        room = targetBytes;
        described = 0;
      }
      bins.get(bins.size() - 1).add(file);
      room -= file.file().sizeBytes();
      described += 1 + file.deletes().size();
    }
    return bins;
  }

  private Bin choose(List<FileTask> bin, boolean settled) {
    if (settled || once) {
      return new Bin(
          withoutLargest(
              bin, (largest, total) -> isSpared(largest, settled) && 2 * rows(largest) > total),
          settled ? FileGroup.Reason.FINAL : FileGroup.Reason.SMALL);
    }
    LongSummaryStatistics sizes =
        bin.stream().mapToLong(file -> file.file().sizeBytes()).summaryStatistics();
    return !isSmall(sizes.getSum()) && sizes.getMax() <= sizes.getSum() / 3 * 2
        ? new Bin(bin, FileGroup.Reason.FULL)
        : new Bin(
            withoutLargest(bin, (largest, total) -> TIER_FACTOR * rows(largest) > total),
            FileGroup.Reason.TIER);
  }

  /** Whether a file stays unless the others double it, so that late rows cost little. */
  private boolean isSpared(FileTask file, boolean settled) {
    boolean cheap = once && file.file().sizeBytes() < targetBytes / 16;
    return !cheap && (!settled || GroupRewriter.isOfFinalPass(file.file()));
  }

  /** Rows are the measure, since the bytes of a tiny file are mostly its footer. */
  private static List<FileTask> withoutLargest(
      List<FileTask> bin, BiPredicate<FileTask, Long> stays) {
    List<FileTask> rest = new ArrayList<>(bin);
    rest.sort(Comparator.comparingLong(BinPacker::rows));
    long total = bin.stream().mapToLong(BinPacker::rows).sum();
    while (!rest.isEmpty() && stays.test(rest.get(rest.size() - 1), total)) {
      total -= rows(rest.remove(rest.size() - 1));
    }
    return rest;
  }

  private static long rows(FileTask file) {
    return file.file().recordCount();
  }
}
