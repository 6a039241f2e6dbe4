package dev.firn.internal.compaction;

import dev.firn.FirnException;
import dev.firn.internal.commit.CommitLoop;
import dev.firn.internal.commit.FileChanges;
import dev.firn.internal.commit.StaleChangeException;
import dev.firn.internal.expiry.Retention;
import dev.firn.internal.expiry.SnapshotExpiry;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.metadata.SnapshotRef;
import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.util.Collector;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits each round as one snapshot once all its groups are in, and then expires snapshots. */
public final class CommitFunction extends TableFunction implements FlatMapFunction<byte[], Void> {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(CommitFunction.class);

  // The names of the job's accumulators.
  public static final String FILES_REPLACED = "filesReplaced";
  public static final String FILES_WRITTEN = "filesWritten";
  public static final String SNAPSHOTS_EXPIRED = "snapshotsExpired";
  public static final String DATA_FILES_DELETED = "dataFilesDeleted";

  private final Retention retention;
  private final boolean once;
  private final Map<Long, List<FileGroup>> groupsByRound = new HashMap<>();

  public CommitFunction(TableAddress address, String tableUuid, Retention retention, boolean once) {
    super(address, tableUuid);
    this.once = once;
    this.retention = retention;
  }

  @Override
  public void flatMap(byte[] bytes, Collector<Void> nothing) throws IOException {
    FileGroup group = FileGroup.fromBytes(bytes);
    List<FileGroup> round =
        groupsByRound.computeIfAbsent(group.round(), unused -> new ArrayList<>());
    round.add(group);
    if (round.size() < group.groupsInRound()) {
      return;
    }
    groupsByRound.remove(group.round());
    Table table = table();
    List<FileGroup> rewritten =
        round.stream().filter(member -> !member.inputs().isEmpty()).toList();
    if (!rewritten.isEmpty()) {
      commit(table, rewritten);
    }
    SnapshotExpiry.Result expired = SnapshotExpiry.run(table, retention);
    count(SNAPSHOTS_EXPIRED, expired.snapshots());
    count(DATA_FILES_DELETED, expired.dataFiles());

    List<String> refusals =
        round.stream().map(FileGroup::refusal).filter(Objects::nonNull).toList();
    refusals.forEach(reason -> LOG.warn("Left files of {} uncompacted: {}", table, reason));
    if (once && !refusals.isEmpty()) {
      throw new FirnException("Some files were not compacted. " + refusals.get(0));
    }
  }

  /**
   * If another writer has changed some of the files, halving finds the groups that can still go.
   */
  private void commit(Table table, List<FileGroup> groups) throws IOException {
    FileChanges changes =
        FileChanges.replace(
            groups.stream().flatMap(group -> group.inputs().stream()).toList(),
            groups.stream().flatMap(group -> group.outputs().stream()).toList());
    try {
      CommitLoop.commit(table, attempt -> attempt.addSnapshot(SnapshotRef.MAIN, changes, Map.of()));
      count(FILES_REPLACED, changes.removed().size());
      count(FILES_WRITTEN, changes.added().size());
      LOG.info(
          "Replaced {} files of {} by {}", changes.removed().size(), table, changes.added().size());
    } catch (StaleChangeException e) {
      if (groups.size() > 1) {
        commit(table, groups.subList(0, groups.size() / 2));
        commit(table, groups.subList(groups.size() / 2, groups.size()));
      } else {
        LOG.info("Dropped a rewrite of {}: {}", table, e.getMessage());
        table.storage().deleteQuietly(changes.added().stream().map(DataFile::location).toList());
      }
    }
  }

  private void count(String accumulator, long amount) {
    getRuntimeContext().getLongCounter(accumulator).add(amount);
  }
}
