package dev.firn.internal.sink.commit;

import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.sink.plan.WatermarkRule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The records of one job, which its source can replay. They are numbered from zero, and each is a
 * row for one table. A position is the number of records before it.
 */
final class JobInput {
  final String name;
  final String branch;
  final int size;

  /** For each table that gets a record. */
  final List<Model.Expectation> tables = new ArrayList<>();

  /** Tables wake and fall idle at random, so some get their first record late and some pause. */
  JobInput(Simulation world, String name, String branch, int size) {
    this.name = name;
    this.branch = branch;
    this.size = size;
    Map<Model, List<Integer>> records = new LinkedHashMap<>();
    List<Model> awake = new ArrayList<>();
    for (int record = 0; record < size; record++) {
      for (Model table : world.tables) {
        if (world.happens(record == 0 ? 0.7 : 0.15) && !awake.remove(table)) {
          awake.add(table);
        }
      }
      Model table = world.pick(awake.isEmpty() ? world.tables : awake);
      records.computeIfAbsent(table, unused -> new ArrayList<>()).add(record);
    }
    records.forEach((table, numbers) -> tables.add(table.expect(name, branch, numbers)));
  }

  /** Puts the files of the records between two positions into the store. */
  Map<Model.Expectation, WriteResult> write(int from, int to, String ownerId, long checkpointId)
      throws IOException {
    Map<Model.Expectation, WriteResult> results = new LinkedHashMap<>();
    for (Model.Expectation expected : tables) {
      Model.Rows rows =
          new Model.Rows(expected, expected.rowsBefore(from), expected.rowsBefore(to));
      if (rows.from() < rows.to()) {
        WrittenFiles files = expected.model.write(rows, ownerId, checkpointId);
        results.put(
            expected,
            new WriteResult(
                expected.model.table().uuid(),
                0,
                0,
                0,
                to,
                files,
                EventTimes.NONE,
                Map.of(rows.label(), 1L)));
      }
    }
    return results;
  }

  /** The sink's options. They put the job's name into the summary of each of its snapshots. */
  Map<String, String> sinkOptions() {
    return new HashMap<>(Map.of("branch", branch, "snapshot-property." + ChangeModel.JOB, name));
  }

  /** From now on, a table may end at this position. */
  void allowCommitAt(int position) {
    tables.forEach(table -> table.checkpointed.add(table.rowsBefore(position)));
  }

  /** A committer has reported everything before this position committed. */
  void acknowledge(int position) {
    tables.forEach(table -> table.acknowledge(table.rowsBefore(position)));
  }

  /** The tables that have had a record from this position or a later one. */
  List<Model> tablesPast(int position) {
    return tables.stream()
        .filter(table -> table.committed > table.rowsBefore(position))
        .map(table -> table.model)
        .toList();
  }

  /** Whether one table has a record, and another lacks an earlier one. */
  boolean isPartlyCommitted() {
    return tables.stream()
        .filter(table -> table.committed < table.records.size())
        .anyMatch(table -> !tablesPast(table.records.get(table.committed)).isEmpty());
  }

  /** A record's event time is its number. */
  static long watermarkAt(int position) {
    return position == 0 ? WatermarkRule.NONE : position - 1;
  }
}
