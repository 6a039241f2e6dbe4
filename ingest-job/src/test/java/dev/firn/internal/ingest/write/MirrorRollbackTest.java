package dev.firn.internal.ingest.write;

import static dev.firn.internal.ingest.write.Events.NEW_KEY;
import static dev.firn.internal.ingest.write.Events.OLD_KEY;
import static dev.firn.internal.ingest.write.Events.UNCHANGED;
import static dev.firn.internal.ingest.write.Events.binlog;
import static dev.firn.internal.ingest.write.Events.event;
import static dev.firn.internal.ingest.write.Events.key;
import static dev.firn.internal.ingest.write.Events.row;
import static dev.firn.internal.ingest.write.Events.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Replayed;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mirror whose offsets go back, after a rollback of its table or a loss in Kafka. */
class MirrorRollbackTest extends WithChangedTable {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void aReplayAroundTwoFailoversGivesEachRowItsPositionAgain(int kept) throws IOException {
    open("--debezium");
    for (int id = 1; id <= 3; id++) {
      table.send(0, key(id), binlog('c', 900, id, row(id, "first log")));
    }
    table.commit().send(0, key(4), binlog('c', 900, 5, row(4, "first log")));
    table.send(0, key(1), binlog('u', 3, 10, row(1, "second log"))).commit();
    table.send(0, key(2), binlog('d', 3, 20, null)).commit();
    table.send(0, key(3), binlog('u', 1, 30, row(3, "third log"))).commit();
    table.send(0, key(1), binlog('u', 1, 40, row(1, "third log"))).commit();
    List<Map<String, Object>> stored = ApacheIceberg.records(table.path);

    table.replayAfter(kept).commit();

    assertThat(ApacheIceberg.records(table.path)).containsExactlyInAnyOrderElementsOf(stored);
    table.restart().send(0, key(3), binlog('d', 1, 50, null));
    assertThat(table.commit().texts())
        .containsExactly("{id=1, notes=third log}", "{id=4, notes=first log}");
  }

  @Test
  void changesStillWinAfterAFailoverIfTheSnapshotsWithTheStateHaveExpired() throws IOException {
    open("--debezium").send(0, key(1), binlog('c', 900, 1, row(1, "a")));
    table.send(0, key(2), binlog('c', 3, 10, row(2, "b"))).commit().commit();
    table.send(0, key(1), binlog('d', 3, 20, null));
    table.send(0, key(2), binlog('u', 3, 30, row(2, "c"))).commit();
    ApacheIceberg.load(table.path).expireSnapshots().expireSnapshotId(table.snapshotOf(1)).commit();

    assertThat(table.replayAfter(2).commit().texts()).containsExactly("{id=2, notes=c}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theValuesOfADroppedColumnAreClearedAgain(boolean replays) throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, row(1, "old")));
    table.send(0, key(3), event('c', 30, row(3, "new"))).commit();
    table.send(1, key(2), event('c', 20, key(2))).commit();

    (replays ? table.replayAfter(1) : table.rollBackTo(1, false))
        .send(0, key(4), event('c', 40, row(4, "newer")));

    assertThat(table.commit().texts())
        .contains("{id=1}", "{id=3, notes=new}", "{id=4, notes=newer}")
        .hasSize(replays ? 4 : 3);
  }

  @ParameterizedTest
  @ValueSource(ints = {900, 3})
  void aTruncationIsAppliedAgain(int file) throws IOException {
    open("--debezium").send(0, key(1), binlog('c', 900, 1, row(1, "a")));
    table.send(0, key(2), binlog('c', file, 10, row(2, "b"))).commit();
    table.send(0, null, binlog('t', file, 20, null));
    table.send(0, key(3), binlog('c', file, 30, row(3, "c")));
    table.send(0, null, binlog('t', file, 40, null));
    table.send(0, key(4), binlog('c', file, 50, row(4, "d"))).commit();

    assertThat(table.replayAfter(1).commit().texts()).containsExactly("{id=4, notes=d}");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aNewSnapshotReplacesTheOlderRowsAgainAndKeepsItsOwn(int kept) throws IOException {
    open("--debezium", "--new-snapshot=replace");
    table.send(0, key(1), binlog('r', 900, 1, row(1, "deleted meanwhile")), run(1)).commit();
    table.send(0, key(2), binlog('r', 3, 10, row(2, "b")), run(2)).commit();
    table.send(0, key(3), binlog('r', 3, 10, row(3, "c")), run(2)).commit();

    assertThat(table.replayAfter(kept).commit().texts())
        .containsExactly("{id=2, notes=b}", "{id=3, notes=c}");
  }

  @Test
  void anInsertThatWaitedForAKeptDeleteStillFollowsIt() throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, row(1, "a")));
    table.send(0, key(1), event('d', 15, 30, null)).commit();
    table.send(0, key(1), event('c', 35, 20, row(1, "b"))).commit();

    assertThat(table.replayAfter(1).commit().texts()).containsExactly("{id=1, notes=b}");
  }

  @Test
  void aReplayFromBetweenTheHalvesOfAChangedKeyIsRefused() throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, row(1, "large"))).commit();
    table.send(1, key(2), event('c', 30, row(2, UNCHANGED)), OLD_KEY).commit();
    table.send(0, key(1), event('d', 30, null), NEW_KEY).commit();

    assertThatThrownBy(() -> table.replayAfter(2))
        .hasMessageContainingAll(
            "half of a primary key change", "Roll back to snapshot " + table.snapshotOf(1));
    assertThat(table.replayAfter(1).commit().texts()).containsExactly("{id=2, notes=large}");
  }

  @Test
  void theStateOfManyPartitionsStaysOutOfTheSummariesThatEachMetadataFileRepeats()
      throws IOException {
    open("--debezium");
    for (int id = 0; id < 200; id++) {
      table.send(id, key(id), event('c', 10 + id, row(id, "a")));
    }

    assertThat(ApacheIceberg.load(table.commit().path).currentSnapshot().summary().values())
        .allMatch(value -> value.length() < 100);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aWaitingKeyChangeIsNotLostWithAnotherWritersCommit(boolean isUndone) throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, row(1, "large"))).commit();
    table.send(1, key(2), event('c', 30, row(2, UNCHANGED)), OLD_KEY).commit();
    table.publish(List.of());
    long other = ApacheIceberg.load(table.path).currentSnapshot().snapshotId();
    ApacheIceberg.load(table.path).manageSnapshots().rollbackTo(table.snapshotOf(2)).commit();
    table.restart().send(0, key(1), event('d', 30, null), NEW_KEY);

    assertThatThrownBy(table::commit)
        .hasMessageContainingAll("half of a primary key change", "snapshot " + table.snapshotOf(1));

    if (isUndone) {
      ApacheIceberg.load(table.path).manageSnapshots().setCurrentSnapshot(other).commit();
    } else {
      table.replayAfter(1);
    }
    assertThat(table.restart().commit().texts()).containsExactly("{id=2, notes=large}");
  }

  @Test
  void theMirrorGoesOnAfterAnotherWriterHasCompletedAKeyChange() throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, row(1, "large"))).commit();
    Message missed = table.send(0, key(1), event('d', 30, null), NEW_KEY).takeBack();
    table.send(1, key(2), event('c', 30, row(2, UNCHANGED)), OLD_KEY).commit().restart();
    table.send(missed.with(new Replayed(0, null, null, true))).commit().restart();

    assertThat(table.send(0, key(3), event('c', 40, row(3, "c"))).commit().texts())
        .containsExactly("{id=2, notes=large}", "{id=3, notes=c}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void changesWinInARecreatedTopicAfterAFailover(boolean isFailoverRead) throws IOException {
    open("--debezium").send(0, key(1), binlog('c', 900, 1, row(1, "a")));
    table.send(0, key(2), binlog('c', 900, 2, row(2, "b")));
    if (isFailoverRead) {
      table.send(0, key(2), binlog('u', 3, 10, row(2, "c")));
    }
    table.commit().recreateTopic();

    table.send(0, key(2), binlog('u', 3, 20, row(2, "d")));
    table.send(0, key(1), binlog('d', 3, 30, null));

    assertThat(table.commit().texts()).containsExactly("{id=2, notes=d}");
  }

  @Test
  void aSnapshotOfARestoredDatabaseWinsInARecreatedTopic() throws IOException {
    open("--debezium", "--new-snapshot=replace");
    table.send(0, key(1), binlog('c', 900, 1, row(1, "a")), run(1));
    table.send(0, key(2), binlog('c', 900, 2, row(2, "b")), run(1)).commit().recreateTopic();

    table.send(0, key(2), binlog('r', 3, 10, row(2, "restored")), run(2));

    assertThat(table.commit().texts()).containsExactly("{id=2, notes=restored}");
  }
}
