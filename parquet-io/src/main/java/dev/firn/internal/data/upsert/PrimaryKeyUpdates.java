package dev.firn.internal.data.upsert;

import dev.firn.FirnException;
import dev.firn.internal.data.format.BatchReader;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.data.vector.BatchReceiver;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.KeyEncoder;
import dev.firn.internal.data.vector.LongVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Projection;
import dev.firn.internal.table.schema.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Gathers the changes of the keys that a row moves from or to, for one attempt at a commit.
 *
 * <p>The two halves of a changed key may be in different partitions of a feed, and so come in any
 * order and in different commits. The new row may need values of the old one, as that was after all
 * its earlier changes and before any later one. So a half waits until the other has come, and the
 * later changes of its key wait behind it. All other keys go their usual way.
 */
final class PrimaryKeyUpdates {
  /** When a change came to the committer. */
  private static final Field SINCE =
      Field.optional(2_147_483_005, "_firn_since_ms", PrimitiveType.LONG);

  private final TableMetadata table;
  private final DataFileReaders readers;
  private final PrimaryKey key;
  private final MergeRule rule;
  private final int columnCount;
  private final long nowMillis = System.currentTimeMillis();
  private final Set<Bytes> involved = new HashSet<>();
  private final List<DataFile> sources = new ArrayList<>();
  private final List<MergedKey> withdrawn = new ArrayList<>();
  private final KeyEncoder encoder = new KeyEncoder();
  private final BytesVector keys = new BytesVector();
  private StructVector waiting;
  private int leftOver;

  PrimaryKeyUpdates(
      TableMetadata table,
      DataFileReaders readers,
      List<DataFile> waitingFiles,
      List<FlushedFiles> flushes)
      throws IOException {
    this.table = table;
    this.readers = readers;
    key = PrimaryKey.of(table.schema()).orElseThrow();
    rule = MergeRule.of(table.schema(), table.properties());
    columnCount = table.schema().fields().size();
    waiting = new StructVector(columns(key).fields());
    if (!rule.hasSequence() || !stepField().type().equals(PrimitiveType.LONG)) {
      return;
    }
    read(waitingFiles, columns(key), batch -> waiting.appendRange(batch, 0, batch.size()));
    encoder.encodeAll(key.vectors(waiting), keys);
    IntStream.range(0, keys.size()).forEach(row -> involved.add(keys.bytes(row)));
    List<DataFile> changeFiles =
        flushes.stream().flatMap(flush -> flush.changeFiles().stream()).toList();
    if (rule.hasUnchanged()) {
      findInvolved(changeFiles);
    }
    sources.addAll(waitingFiles);
    sources.addAll(changeFiles);
  }

  static StructType columns(PrimaryKey key) {
    return Projection.of(FlushedFiles.changeColumns(key)).plus(SINCE).struct();
  }

  boolean isEmpty() {
    return involved.isEmpty();
  }

  boolean involves(BytesVector encodedKeys, int row) {
    return involved.contains(encodedKeys.bytes(row));
  }

  /** Files whose bounds cover the involved keys. */
  List<DataFile> sources() {
    return sources;
  }

  /** In the {@link #columns}, with each key's changes in their order. */
  StructVector waiting() {
    return waiting;
  }

  /** For a row of an involved key that its writer has put into a data file. */
  void withdraw(StoredRow row) {
    withdrawn.add(new MergedKey(row, columnCount));
  }

  /** Makes changes of the withdrawn rows, of which there is at most one for each key. */
  void readWithdrawn() throws IOException {
    new MergedRows(readers.storage(), table, waiting)
        .assemble(
            withdrawn,
            table.schema().fields(),
            rows -> {
              for (int column = 0; column < columnCount; column++) {
                waiting.child(column).appendRange(rows.child(column), 0, rows.size());
              }
              for (int row = 0; row < rows.size(); row++) {
                ((IntVector) waiting.child(columnCount)).append(ChangeKind.UPSERT);
                UnchangedColumns.appendNone((BytesVector) waiting.child(columnCount + 1));
              }
              endRows(rows.size());
            });
    withdrawn.clear();
  }

  /**
   * Keeps the rows of a change file whose keys are involved, and appends the others to a batch.
   * Returns whether it now holds so much that it is time to {@link #settle}.
   */
  boolean divide(StructVector changes, StructVector others, long budgetBytes) {
    encoder.encodeAll(key.vectors(changes), keys);
    IntVector own = new IntVector();
    IntVector rest = new IntVector();
    for (int row = 0; row < changes.size(); row++) {
      (involves(keys, row) ? own : rest).append(row);
    }
    others.appendRows(changes, rest.values(), 0, rest.size());
    for (int column = 0; column < columnCount + 2; column++) {
      waiting.child(column).appendRows(changes.child(column), own.values(), 0, own.size());
    }
    endRows(own.size());
    return waiting.size() > 2 * leftOver
        && waiting.dataBytes() + waiting.size() * ChangeMerger.bytesForEachKey(table.schema())
            > budgetBytes;
  }

  /**
   * Applies the waiting changes that can be, and goes on with a new batch of the others.
   *
   * @param isLast whether the commit has no more changes, so that overdue halves must go alone
   */
  void settle(ChangeMerger merger, List<MergedKey> merged, boolean isLast) {
    PrimaryKeyUpdateMatcher matcher =
        new PrimaryKeyUpdateMatcher(
            merger, merged, (IntVector) waiting.child(columnCount), stepsOf(waiting), truncated());
    if (isLast) {
      long maxWait = table.properties().get(TableProperties.KEY_CHANGE_MAX_WAIT);
      LongVector since = (LongVector) waiting.child(columnCount + 2);
      for (int change :
          matcher.release(half -> maxWait == 0 || nowMillis - since.get(half) > maxWait)) {
        if (maxWait > 0) {
          throw lost(change);
        }
      }
    }
    int[] rows = matcher.left();
    StructVector left = new StructVector(columns(key).fields());
    left.appendRows(waiting, rows, 0, rows.length);
    waiting = left;
    leftOver = rows.length;
  }

  /**
   * A plain delete is a half too if a row moves in at its step. Such a feed has lost its headers.
   */
  private void findInvolved(List<DataFile> changeFiles) throws IOException {
    Set<Long> steps = new HashSet<>();
    noteSteps((IntVector) waiting.child(columnCount), stepsOf(waiting), steps);
    Field step = stepField().withRequired(false);
    read(
        changeFiles,
        StructType.of(FlushedFiles.CHANGE, step),
        batch -> noteSteps((IntVector) batch.child(0), (LongVector) batch.child(1), steps));
    int width = key.fieldIds().size();
    read(
        steps.isEmpty() ? List.of() : changeFiles,
        key.projection().plus(FlushedFiles.CHANGE).plus(step).struct(),
        batch -> {
          List<ColumnVector> vectors = IntStream.range(0, width).mapToObj(batch::child).toList();
          IntVector kinds = (IntVector) batch.child(width);
          for (int row = 0; row < batch.size(); row++) {
            if (ChangeKind.isMove(kinds.get(row))
                || (kinds.get(row) == ChangeKind.DELETE
                    && steps.contains(((LongVector) batch.child(width + 1)).get(row)))) {
              int length = encoder.encode(vectors, row);
              involved.add(Bytes.copyOf(encoder.bytes(), 0, length));
            }
          }
        });
  }

  /**
   * The waiting changes that a truncation covers. A truncation leaves no tombstones, so a resent
   * half would look new, and wait for a half that has been applied already. Soft deletes need no
   * such care, since their rows stay with their sequences.
   */
  private BitSet truncated() {
    BitSet truncated = new BitSet();
    List<Integer> sequenceIds = rule.sequenceFields().stream().map(Field::id).toList();
    for (Truncation truncation : Truncation.in(table.properties()).values()) {
      if (truncation.clearedId() == null
          && rule.deletedAt() == null
          && truncation.fieldIds().equals(sequenceIds)) {
        LongVector positions = waitingLongs(rule.sequenceFields().get(0));
        LongVector steps = stepsOf(waiting);
        LongVector sent =
            truncation.sentColumn(table.schema().struct()).map(this::waitingLongs).orElse(null);
        IntStream.range(0, waiting.size())
            .filter(row -> truncation.covers(positions, steps, sent, row))
            .forEach(truncated::set);
      }
    }
    return truncated;
  }

  private LongVector waitingLongs(Field column) {
    return (LongVector) waiting.child(table.schema().fields().indexOf(column));
  }

  private static void noteSteps(IntVector kinds, LongVector steps, Set<Long> ofMoves) {
    for (int row = 0; row < kinds.size(); row++) {
      if (ChangeKind.isMove(kinds.get(row))) {
        ofMoves.add(steps.get(row));
      }
    }
  }

  private void read(List<DataFile> files, StructType columns, BatchReceiver receiver)
      throws IOException {
    StructVector batch = new StructVector(columns.fields());
    for (DataFile file : files) {
      try (BatchReader reader = readers.open(file, PartitionSpec.UNPARTITIONED, columns)) {
        while (reader.next(batch)) {
          receiver.accept(batch);
        }
      }
    }
  }

  private void endRows(int count) {
    for (int row = 0; row < count; row++) {
      ((LongVector) waiting.child(columnCount + 2)).append(nowMillis);
    }
    waiting.endRows(count);
  }

  private Field stepField() {
    return rule.sequenceFields().get(rule.sequenceFields().size() - 1);
  }

  private LongVector stepsOf(StructVector changes) {
    return (LongVector) changes.child(table.schema().fields().indexOf(stepField()));
  }

  private FirnException lost(int change) {
    return new FirnException(
        "Cannot commit to "
            + table.location()
            + ": a row has the new key "
            + key.columns().stream()
                .map(
                    column ->
                        column.name()
                            + "="
                            + BoxedValues.get(
                                waiting.descendant(column.positions()), column.type(), change))
                .collect(Collectors.joining(", ", "(", ")"))
            + " without its TOAST values, and the delete of its old key, which would"
            + " supply them, has not arrived. Set '"
            + TableProperties.KEY_CHANGE_MAX_WAIT.key()
            + "' higher to keep waiting, or to 0 for one commit to store nulls, and then"
            + " snapshot the row again");
  }
}
