package dev.firn.internal.ingest.write;

import static dev.firn.internal.ingest.write.Events.envelope;
import static dev.firn.internal.ingest.write.Events.event;
import static dev.firn.internal.ingest.write.Events.key;
import static dev.firn.internal.ingest.write.Events.row;
import static dev.firn.internal.ingest.write.Events.run;
import static dev.firn.internal.ingest.write.Events.sentAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.ingest.message.Refusal;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of the rows that a new snapshot does not have. */
class NewSnapshotTest extends WithChangedTable {
  private static final String POSTGRES =
      "'connector':'postgresql','ts_ms':%d000,'sequence':'[null,\\'%1$d\\']','lsn':%1$d";
  private static final String MYSQL =
      "'connector':'mysql','ts_ms':%d000,'file':'a.000001','pos':%1$d";
  private static final String ORACLE = "'connector':'oracle','ts_ms':%d000,'scn':'%1$d'";

  @Test
  void ifItReplacesThemTheyGoFromEveryPartition() throws IOException {
    open("--debezium", "--new-snapshot=replace");
    snapshot(POSTGRES, 10, 1, 1, 2, 3).commit().restart();

    snapshot(POSTGRES, 50, 2, 2, 4).commit();
    table.send(1, key(5), sentAt(20_000, event('c', 20, row(5, "from a slow partition"))));
    table.send(1, key(7), sentAt(60_000, event('c', 60, row(7, "new"))));

    assertThat(table.commit().texts())
        .containsExactly("{id=2, notes=at 50}", "{id=4, notes=at 50}", "{id=7, notes=new}");
  }

  @Test
  void aSnapshotOnDemandMayHaveAFilterAndLeavesThem() throws IOException {
    open("--debezium");
    snapshot(POSTGRES, 10, 1, 1, 2).commit();

    snapshot(POSTGRES, 20, 1, 2).commit();
    table.send(0, key(4), event('r', 30, row(4, "after a commit")), run(2));

    assertThat(table.commit().texts())
        .containsExactly(
            "{id=1, notes=at 10}", "{id=2, notes=at 20}", "{id=4, notes=after a commit}");
  }

  @ParameterizedTest
  @CsvSource({
    "mysql, replace, 1",
    "mysql, merge, 2",
    "oracle, replace, 1",
    "postgresql, replace, 1",
    "postgresql, merge, 2"
  })
  void whereTheEventsDoNotTellTheUserMust(String connector, String choice, int rows)
      throws IOException {
    String source = Map.of("mysql", MYSQL, "oracle", ORACLE, "postgresql", POSTGRES).get(connector);
    open("--debezium");
    snapshot(source, 10, 1, 1, 2).commit();

    assertThatThrownBy(() -> snapshot(source, 50, 2, 2).commit())
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll(
            "it starts a new snapshot", "--new-snapshot replace", "--new-snapshot merge");

    table.close();
    open("--debezium", "--new-snapshot=" + choice);
    assertThat(snapshot(source, 50, 2, 2).commit().texts())
        .hasSize(rows)
        .contains("{id=2, notes=at 50}");
  }

  @Test
  void aTransactionThatSpansTheSnapshotKeepsItsRow() throws IOException {
    open("--debezium");
    snapshot(POSTGRES, 10, 1, 2).commit();
    // It is logged before the snapshot and committed after it, and its partition is read first.
    table.send(1, key(1), sentAt(60_000, event('c', 55, 45, row(1, "spans")))).commit();

    assertThatThrownBy(() -> snapshot(POSTGRES, 50, 2, 2).commit()).isInstanceOf(Refusal.class);

    assertThat(table.texts()).containsExactly("{id=1, notes=spans}", "{id=2, notes=at 10}");
  }

  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void aTransactionThatSpansItKeepsItsRowAlsoIfItReplacesTheOthers(
      boolean hasKey, boolean isCommittedFirst) throws IOException {
    open("--debezium", "--new-snapshot=replace");
    table.send(
        0,
        hasKey ? key(2) : null,
        sentAt(10_000, envelope('r', POSTGRES.formatted(10), row(2, "old"))));
    // The transaction has logged its row even before this one, which the snapshot replaces.
    table
        .send(
            1, hasKey ? key(3) : null, sentAt(30_000, event('c', 30, row(3, "deleted meanwhile"))))
        .commit();
    table.send(1, hasKey ? key(1) : null, sentAt(60_000, event('c', 55, 25, row(1, "spans"))));
    if (isCommittedFirst) {
      table.commit().restart();
    }

    table.send(
        0,
        hasKey ? key(2) : null,
        sentAt(50_000, envelope('r', POSTGRES.formatted(50), row(2, "new"))));

    assertThat(table.commit().texts()).containsExactly("{id=1, notes=spans}", "{id=2, notes=new}");
  }

  @Test
  void theFirstOfATableWithoutAKeyKeepsTheRowOfATransactionThatSpansIt() throws IOException {
    open("--debezium");
    table.send(1, null, sentAt(60_000, event('c', 0, 45, row(1, "spans")))).commit();

    table.send(0, null, sentAt(50_000, envelope('r', POSTGRES.formatted(50), row(2, "read"))));

    assertThat(table.commit().texts()).containsExactly("{id=1, notes=spans}", "{id=2, notes=read}");
  }

  @ParameterizedTest
  @CsvSource({"30000, 1", "60000, 2"})
  void aChangeThatIsSentAgainCountsFromWhenItWasFirstSent(long firstSent, int rows)
      throws IOException {
    open("--debezium");
    String insert = event('c', 30, row(1, "a"));
    table.send(1, null, sentAt(firstSent, insert), run(1)).commit().restart();

    table.send(1, null, sentAt(70_000, insert), run(2));
    table.send(0, null, sentAt(50_000, envelope('r', POSTGRES.formatted(50), row(1, "a"))), run(1));

    assertThat(table.commit().rows()).hasSize(rows);
  }

  @Test
  void inMySqlAChangeWithAnEarlierPositionIsInItWheneverItIsSent() throws IOException {
    open("--debezium");
    table.send(1, null, sentAt(60_000, envelope('c', MYSQL.formatted(45), row(1, "a")))).commit();

    table.send(0, null, sentAt(50_000, envelope('r', MYSQL.formatted(50), row(1, "a"))));

    assertThat(table.commit().texts()).containsExactly("{id=1, notes=a}");
  }

  @Test
  void oneThatStartsAgainWhileTheDatabaseIsIdleNeedsNoChoice() throws IOException {
    open("--debezium");
    snapshot(POSTGRES, 10, 1, 1, 2).commit().restart();

    assertThat(snapshot(POSTGRES, 10, 2, 1, 2, 3).commit().rows()).hasSize(3);
  }

  @Test
  void ofTwoOldSnapshotsTheLaterWinsThoughAPartitionBringsTheEarlierAfterIt() throws IOException {
    open("--debezium", "--new-snapshot=replace");
    snapshot(POSTGRES, 10, 1, 2, 4);
    snapshot(POSTGRES, 50, 2, 2).commit();

    snapshot(POSTGRES, 10, 1, 1, 3).commit();
    snapshot(POSTGRES, 50, 2, 3);

    assertThat(table.commit().texts())
        .containsExactly("{id=2, notes=at 50}", "{id=3, notes=at 50}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void afterARestoreItKeepsItsRowsInAPartitionThatHadNone(boolean restarts) throws IOException {
    open("--debezium", "--new-snapshot=replace");
    snapshot(MYSQL, 90, 1, 2, 4).commit();

    snapshot(MYSQL, 50, 2, 2).commit();
    if (restarts) {
      table.restart();
    }
    snapshot(MYSQL, 50, 2, 1);

    assertThat(table.commit().texts())
        .containsExactly("{id=1, notes=at 50}", "{id=2, notes=at 50}");
  }

  private ChangedTable snapshot(String source, long point, int run, int... ids) {
    for (int id : ids) {
      table.send(
          id % 2,
          key(id),
          sentAt(1_000 * point, envelope('r', source.formatted(point), row(id, "at " + point))),
          run(run));
    }
    return table;
  }
}
