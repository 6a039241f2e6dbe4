package dev.firn.internal.compaction;

import dev.firn.internal.data.WriteTarget;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.manifest.ManifestFile;
import dev.firn.internal.manifest.ManifestLists;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.scan.Scan;
import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.util.Collector;

/**
 * Plans a round. Nothing flows back from the committer, and nothing needs to: a group is under way
 * for as long as all its files are still in the table, and a failure restarts this step too. A
 * group that was refused therefore stays under way, and is not tried again.
 */
public final class PlanFunction extends TableFunction implements FlatMapFunction<Long, byte[]> {
  private static final long serialVersionUID = 1L;

  private final boolean thorough;
  private final List<Set<String>> underWay = new ArrayList<>();

  public PlanFunction(TableAddress address, String tableUuid, boolean thorough) {
    super(address, tableUuid);
    this.thorough = thorough;
  }

  @Override
  public void flatMap(Long round, Collector<byte[]> out) throws IOException {
    Table table = table();
    Optional<List<DataFile>> compactable =
        table.readCurrent(
            version ->
                hasDeletes(table) ? Optional.empty() : Optional.of(Scan.currentFiles(table)));
    if (compactable.isEmpty()) {
      underWay.clear();
      out.collect(
          FileGroup.of(round, 1, List.of())
              .refused("The table has delete files, which Firn cannot apply")
              .toBytes());
      return;
    }
    List<DataFile> files = compactable.get();
    Set<String> live = locations(files);
    underWay.removeIf(group -> !live.containsAll(group));
    Set<String> busy = underWay.stream().flatMap(Set::stream).collect(Collectors.toSet());

    BinPacker packer =
        new BinPacker(WriteTarget.targetFileBytes(table.metadata().properties()), thorough);
    List<List<DataFile>> bins =
        packer.pack(files.stream().filter(file -> !busy.contains(file.location())).toList());
    for (List<DataFile> bin : bins) {
      underWay.add(locations(bin));
      out.collect(FileGroup.of(round, bins.size(), bin).toBytes());
    }
    if (bins.isEmpty()) {
      out.collect(FileGroup.of(round, 1, List.of()).toBytes());
    }
  }

  private static boolean hasDeletes(Table table) throws IOException {
    Optional<Snapshot> current = table.metadata().history().current();
    return current.isPresent()
        && ManifestLists.read(table.storage(), current.get()).stream()
            .anyMatch(ManifestFile::mayHaveLiveDeletes);
  }

  private static Set<String> locations(List<DataFile> files) {
    return files.stream().map(DataFile::location).collect(Collectors.toSet());
  }
}
