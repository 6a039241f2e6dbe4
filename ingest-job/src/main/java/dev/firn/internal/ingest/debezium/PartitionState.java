package dev.firn.internal.ingest.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.json.Json;
import java.util.Arrays;

/**
 * What is known of a Kafka partition after one of its events.
 *
 * @param position with {@code step}, orders the event among the changes of its row. It is the
 *     event's {@link SourcePosition#point}, raised to the floors
 * @param step 0 for the row of a snapshot. In PostgreSQL it is the LSN, which the two halves of a
 *     changed key share, and otherwise it rises with the offset
 * @param floor keeps changes above a snapshot that was taken before they were committed, and above
 *     the changes of a log that the database has left
 * @param transactionFloor keeps a transaction of PostgreSQL above the deletes that were committed
 *     before it. An insert is logged before it waits for its key, and so may have a lower LSN than
 *     the delete that frees the key
 * @param greatest of all the positions so far
 * @param greatestOfRows the same, of the events that had a row
 * @param greatestOfDeletes the same, of the deletes
 * @param newestColumns the greatest {@link Failovers#columnPosition} of the events that had a row
 * @param sentMillis when the event was sent. A repeat was first sent no later than the newest
 *     event, and gets its time
 * @param snapshot the last one
 */
record PartitionState(
    long offset,
    long position,
    long step,
    long floor,
    long transactionFloor,
    long greatest,
    long greatestOfRows,
    long greatestOfDeletes,
    long newestColumns,
    long sentMillis,
    SourceSnapshot snapshot,
    ResendDetector resends) {
  static final PartitionState START =
      new PartitionState(
          -1, 0, -1, 0, 0, -1, -1, -1, -1, 0, SourceSnapshot.NONE, ResendDetector.NOTHING);

  /** {@code least} is where the snapshot has truncated the table in other partitions. */
  PartitionState afterSnapshotRow(
      long newOffset, long newSentMillis, SourceSnapshot of, long least) {
    boolean isSame = step == 0 && of.point() == snapshot.point();
    long place = isSame ? floor : Math.max(Math.max(of.point(), least), greatest + 1);
    return new PartitionState(
        newOffset,
        place,
        0,
        place,
        transactionFloor,
        place,
        place,
        greatestOfDeletes,
        newestColumns,
        newSentMillis,
        of,
        resends);
  }

  /** {@code least} is a floor that the table's truncations call for. */
  PartitionState afterChange(
      long newOffset, Envelope event, SourcePosition source, Fingerprint fingerprint, long least) {
    long newFloor = Math.max(least, floorFor(source));
    ResendDetector next = resends.after(source, fingerprint);
    boolean startsTransaction = source.isPostgres() && next.major() != resends.major();
    long newTransactionFloor = startsTransaction ? greatestOfDeletes + 1 : transactionFloor;
    long place =
        Math.max(Math.max(source.point(), newFloor), next.isRepeat() ? 0 : newTransactionFloor);
    return new PartitionState(
        newOffset,
        place,
        source.isPostgres() && source.point() > 0 ? source.point() : newOffset + 1,
        newFloor,
        newTransactionFloor,
        Math.max(greatest, place),
        event.after != null ? Math.max(greatestOfRows, place) : greatestOfRows,
        event.op == 'd' ? Math.max(greatestOfDeletes, place) : greatestOfDeletes,
        newestColumns,
        next.isRepeat() ? sentMillis : event.sentMillis,
        snapshot,
        next);
  }

  /**
   * The state to go on from with an event whose offset this one has passed. If the event was sent
   * later, Kafka has lost records and used their offsets again, and this state still holds. If not,
   * the event is read again, and must not be taken for a repeat.
   */
  PartitionState beforeEarlierOffset(Envelope event) {
    PartitionState known = event.sentMillis > sentMillis ? this : START;
    // Changes on the floor are ordered by their offsets, so lower offsets need a higher floor.
    return step > 0 && position == floor ? known.with(greatest + 1, known.newestColumns) : known;
  }

  PartitionState withColumnsAt(long columnPosition) {
    return with(floor, Math.max(newestColumns, columnPosition));
  }

  /**
   * Whether its last change has a higher position than the log has reached, as after a failover.
   */
  boolean isAheadOfLog() {
    return step > 0 && floor > resends.point();
  }

  private PartitionState with(long newFloor, long newNewestColumns) {
    return new PartitionState(
        offset,
        position,
        step,
        newFloor,
        transactionFloor,
        greatest,
        greatestOfRows,
        greatestOfDeletes,
        newNewestColumns,
        sentMillis,
        snapshot,
        resends);
  }

  private long floorFor(SourcePosition source) {
    if (source.isOracle()) {
      // A lower number is that of an event that comes again, unless the database has been restored.
      return source.point() < greatest && resends.isOlderThan(source) ? greatest : floor;
    }
    return resends.isLeftBy(source) ? greatest + 1 : source.isOrdered() ? floor : greatest;
  }

  /**
   * Whether the event that led to this state has come before, and would be taken for a new one if
   * it were stored. The committer knows any other repeat by its position.
   */
  boolean mustDrop(Envelope event, SourcePosition source) {
    return event.op == 'r'
        ? !event.isIncremental() && resends.hasPassed(source)
        : resends.isRepeat() && position > source.point();
  }

  String toProperty() {
    return Arrays.toString(
        new long[] {
          offset,
          position,
          step,
          floor,
          transactionFloor,
          greatest,
          greatestOfRows,
          greatestOfDeletes,
          sentMillis,
          snapshot.point(),
          snapshot.timeMillis(),
          snapshot.run(),
          resends.major(),
          resends.minor(),
          resends.transaction(),
          resends.timeMillis(),
          resends.count(),
          resends.repeated(),
          resends.first(),
          resends.last(),
          resends.run(),
          newestColumns
        });
  }

  static PartitionState parse(String key, String value) {
    try {
      long[] n = Json.parse(value).valueStream().mapToLong(JsonNode::asLong).toArray();
      return new PartitionState(
          n[0],
          n[1],
          n[2],
          n[3],
          n[4],
          n[5],
          n[6],
          n[7],
          n[21],
          n[8],
          new SourceSnapshot(n[9], n[10], n[11]),
          new ResendDetector(n[12], n[13], n[14], n[15], n[16], n[17], n[18], n[19], n[20]));
    } catch (FirnException | IndexOutOfBoundsException e) {
      throw new Refusal("The table property '" + key + "' is damaged");
    }
  }
}
