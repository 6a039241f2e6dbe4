package dev.firn.internal.ingest.write;

import static dev.firn.internal.ingest.write.Events.NEW_KEY;
import static dev.firn.internal.ingest.write.Events.OLD_KEY;
import static dev.firn.internal.ingest.write.Events.UNCHANGED;
import static dev.firn.internal.ingest.write.Events.envelope;
import static dev.firn.internal.ingest.write.Events.event;
import static dev.firn.internal.ingest.write.Events.key;
import static dev.firn.internal.ingest.write.Events.row;
import static dev.firn.internal.ingest.write.Events.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Replayed;
import dev.firn.internal.sink.commit.Committable;
import dev.firn.internal.sink.commit.EventTimes;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import org.apache.iceberg.UpdateSchema;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Debezium's events do to a table, in whichever partitions and commits they come. */
class MirrorTest extends WithChangedTable {

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLargeValueSurvivesAChangeOfKeyWhoseHalvesComeApart(boolean isDeleteFirst)
      throws IOException {
    open("--debezium").send(0, key(1), event('r', 10, row(1, "old value"))).commit();
    Runnable delete =
        () ->
            table
                .send(0, key(1), event('u', 20, row(1, "large")))
                .send(0, key(1), event('d', 30, null), NEW_KEY)
                .send(0, key(1), null)
                .send(0, key(1), event('c', 50, row(1, "another")));
    Runnable insert =
        () ->
            table
                .send(1, key(2), event('c', 30, row(2, UNCHANGED)), OLD_KEY)
                .send(1, key(2), event('u', 40, row(2, UNCHANGED)));

    (isDeleteFirst ? delete : insert).run();
    assertThat(table.commit().texts())
        .containsExactly(isDeleteFirst ? "{id=1, notes=large}" : "{id=1, notes=old value}");
    table.restart();
    (isDeleteFirst ? insert : delete).run();

    assertThat(table.commit().texts())
        .containsExactly("{id=1, notes=another}", "{id=2, notes=large}");
    assertThat(ApacheIceberg.load(table.path).properties())
        .doesNotContainKey("firn.tombstones.main:waiting");
    assertThat(table.path.resolve("data")).isDirectoryNotContaining("glob:**-waiting-*");
  }

  @Test
  void aValueThatNeverComesFailsTheCommitUntilNullsAreAccepted() throws IOException {
    open("--debezium").send(0, key(1), event('r', 10, row(1, "some text")));
    table.send(1, key(2), event('c', 30, row(2, UNCHANGED)), OLD_KEY).commit();
    ApacheIceberg.load(table.path)
        .updateProperties()
        .set("firn.key-change.max-wait-ms", "1")
        .commit();

    assertThatThrownBy(() -> table.send(0, key(3), event('c', 40, row(3, "c"))).commit())
        .hasMessageContaining("a row has the new key (id=2) without its TOAST values");
    ApacheIceberg.load(table.path)
        .updateProperties()
        .set("firn.key-change.max-wait-ms", "0")
        .commit();
    assertThat(table.restart().commit().texts())
        .containsExactly("{id=1, notes=some text}", "{id=2}", "{id=3, notes=c}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTruncationTakesTheOlderRowsOfEveryPartition(boolean hasKey) throws IOException {
    Function<Integer, String> keyOf = id -> hasKey ? key(id) : null;
    open("--debezium")
        .send(1, keyOf.apply(1), event('c', 10, row(1, "before")))
        .send(1, keyOf.apply(2), event('c', 40, row(2, "after")))
        .commit();

    assertThat(table.send(0, null, event('t', 30, null)).commit().texts())
        .containsExactly("{id=2, notes=after}");
    table
        .restart()
        .send(2, keyOf.apply(3), event('c', 20, row(3, "late")))
        .send(2, keyOf.apply(4), event('c', 50, row(4, "new")));
    assertThat(table.commit().texts()).containsExactly("{id=2, notes=after}", "{id=4, notes=new}");
  }

  @Test
  void aRowThatIsNotFromTheSourceIsNoneThatAnEarlierTruncationTakes() throws IOException {
    open("--debezium")
        .send(0, null, event('c', 10, row(1, "a")))
        .send(0, null, event('t', 20, null))
        .commit();
    Table stored = TableAddress.of(table.path.toString()).find().orElseThrow();
    SinkPlan plan =
        new SinkOptions(Map.of())
            .plan(
                TableAddress.of(table.path.toString()),
                stored.metadata(),
                stored.metadata().schema());
    StructVector rows = new StructVector(plan.target().schema().fields());
    BoxedValues.append(
        rows, plan.target().schema().struct(), Arrays.asList(2L, "by hand", null, null, null));
    WriteResources resources = new WriteResources(() -> 1 << 20, directory, 0);
    try (PartitionedWriter writer =
        new PartitionedWriter(stored.storage(), plan.target(), () -> "own.parquet", resources)) {
      writer.write(rows);
      WrittenFiles files = new WrittenFiles(writer.flush(), List.of());
      table.publish(List.of(Committable.of(plan, 0, 0, files, EventTimes.NONE).result()));
    }

    assertThat(table.texts()).containsExactly("{id=2, notes=by hand}");
  }

  @Test
  void aReplayedValueReachesTheNewerChangeThatLeftItUnchanged() throws IOException {
    open("--debezium").send(0, key(1), event('r', 10, row(1, "stale value")));
    Message missed = table.send(0, key(1), event('u', 20, row(1, "large"))).takeBack();
    Message later = table.send(0, key(1), event('u', 30, row(1, UNCHANGED))).takeBack();
    table.send(later).commit().restart();

    assertThat(table.send(missed.with(new Replayed(0, null, null))).commit().texts())
        .containsExactly("{id=1, notes=stale value}");
    table
        .send(missed.with(new Replayed(0, null, later)))
        .send(later.with(new Replayed(0, null, later)));
    assertThat(table.commit().texts()).containsExactly("{id=1, notes=large}");
    assertThat(table.send(0, key(1), event('u', 40, row(1, "newest"))).commit().texts())
        .containsExactly("{id=1, notes=newest}");
  }

  @Test
  void aChangeThatIsReplayedAfterAFailoverGivesWayToTheNext() throws IOException {
    open("--debezium").send(0, key(1), event('c', 800, row(1, "old")));
    Message missed = table.send(0, key(1), event('u', 810, row(1, "replayed"))).takeBack();
    String newLog =
        "'connector':'postgresql','ts_ms':9000000,'sequence':'[\\'5\\',\\'%d\\']','lsn':%1$d";
    table.send(0, key(2), event('c', 900, row(2, "a")));
    table.send(0, key(2), envelope('u', newLog.formatted(10), row(2, "b"))).commit().restart();

    table.send(missed.with(new Replayed(0, null, missed, true))).commit();
    assertThat(table.texts()).contains("{id=1, notes=replayed}");

    table.send(0, key(1), envelope('u', newLog.formatted(20), row(1, "newest")));
    assertThat(table.commit().texts()).contains("{id=1, notes=newest}");
  }

  @Test
  void otherEnginesSeeThreeMoreColumnsWhichSayWhatTheyAre() throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, row(1, "a"))).commit();

    assertThat(ApacheIceberg.load(table.path).schema().columns())
        .map(Object::toString)
        .containsExactly(
            "1: id: required long (As sent without a schema, in which a date or a time is a number too)",
            "2: notes: optional string",
            "3: _source_position: optional long (Where the row's last change is in the source's log)",
            "4: _source_step: optional long (Orders the changes that have one position)",
            "5: _source_sent_ms: optional long (When Debezium sent the change, in epoch milliseconds)");
  }

  @Test
  void aChangeThatWasWrittenBeforeTheSnapshotAndCommittedAfterItWins() throws IOException {
    open("--debezium").send(0, key(1), event('r', 100, row(1, "snapshot"))).commit();

    assertThat(table.restart().send(0, key(1), event('u', 0, 90, row(1, "newer"))).commit().texts())
        .containsExactly("{id=1, notes=newer}");
  }

  @Test
  void changesGoOnAfterTheDatabaseHasStartedAnotherLog() throws IOException {
    String source = "'connector':'mysql','ts_ms':%d,'file':'%s','pos':%d";
    open("--debezium")
        .send(0, key(1), envelope('c', source.formatted(1_000, "a.000090", 500), row(1, "first")));
    table
        .send(0, key(1), envelope('u', source.formatted(2_000, "a.000091", 4), row(1, "second")))
        .commit();
    table.send(0, key(1), envelope('c', source.formatted(1_000, "a.000090", 500), row(1, "first")));
    assertThat(table.commit().texts()).containsExactly("{id=1, notes=second}");

    table
        .restart()
        .send(0, key(1), envelope('u', source.formatted(9_000, "b.000001", 4), row(1, "failover")));
    assertThat(table.commit().texts()).containsExactly("{id=1, notes=failover}");
  }

  @Test
  void equalRowsOfOneCopyStayAndTheirRepeatsGo() throws IOException {
    String copied = event('c', 10, "{'page':'/'}");
    open("--debezium").send(0, null, copied, run(1)).send(1, null, copied, run(1)).commit();
    table.send(1, null, copied, run(1)).commit();
    assertThat(table.rows()).hasSize(3);

    table.send(2, null, copied, run(2)).send(0, null, copied, run(2)).commit();
    table.send(2, null, copied, run(2)).send(2, null, event('c', 10, "{'page':'/cart'}"), run(2));
    assertThat(table.commit().texts())
        .containsExactly("{page=/cart}", "{page=/}", "{page=/}", "{page=/}");
  }

  @Test
  void withoutHeadersAStreamThatGoesBackIsKnownByItsCommits() throws IOException {
    // The second transaction has written first.
    String first = event('c', 5, 20, "{'page':'/'}");
    String second = event('c', 25, 10, "{'page':'/'}");
    open("--debezium").send(0, null, first).send(0, null, second).send(0, null, second).commit();
    assertThat(table.rows()).hasSize(3);

    table
        .restart()
        .send(0, null, first)
        .send(0, null, second)
        .send(0, null, second)
        .send(0, null, event('c', 30, 15, "{'page':'/'}"));
    assertThat(table.commit().rows()).hasSize(4);
  }

  @Test
  void aSecondSnapshotReplacesTheRowsOfATableWithoutAKey() throws IOException {
    open("--debezium").send(0, null, event('r', 10, row(1, "a"))).commit();
    table.send(1, null, event('r', 20, row(1, "a"))).send(0, null, event('r', 20, row(2, "b")));

    assertThat(table.commit().texts()).containsExactly("{id=1, notes=a}", "{id=2, notes=b}");
  }

  @Test
  void aDroppedColumnNeverComesBackWithItsValues() throws IOException {
    String old = event('c', 10, row(1, "old"));
    open("--debezium").send(0, key(1), old).commit();
    assertThat(table.send(0, key(2), event('c', 30, key(2))).commit().columns())
        .containsExactly("id long");
    assertThat(table.restart().send(0, key(1), old).commit().columns()).containsExactly("id long");

    table
        .send(0, key(3), event('c', 40, "{'id':3,'notes':7}"))
        .send(1, key(4), event('c', 20, row(4, "late")));
    assertThat(table.commit().texts())
        .containsExactly("{id=1}", "{id=2}", "{id=3, notes=7}", "{id=4}");
  }

  @Test
  void aDropThatIsSeenAfterTheColumnHasComeBackClearsOnlyTheOlderValues() throws IOException {
    open("--debezium")
        .send(0, key(1), event('c', 10, row(1, "old")))
        .send(0, key(3), event('c', 30, row(3, "new")))
        .commit();

    assertThat(table.send(1, key(2), event('c', 20, key(2))).commit().texts())
        .containsExactly("{id=1}", "{id=2}", "{id=3, notes=new}");
  }

  @Test
  void aRenamedColumnKeepsItsValues() throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, "{'id':1,'a':5,'z':0}")).commit();
    table.send(0, key(3), event('c', 30, "{'id':3,'b':7,'z':0}")).commit();
    table.send(1, key(2), event('c', 20, "{'id':2,'a':6,'z':0}"));

    assertThat(table.commit().texts())
        .containsExactly("{id=1, b=5, z=0}", "{id=2, b=6, z=0}", "{id=3, b=7, z=0}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatMayBeARenameIsRefusedUntilTheTablesColumnIsRenamedOrDropped(boolean isRename)
      throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, "{'id':1,'a':5}")).commit();
    for (int id = 3; id <= 5; id++) {
      table.send(0, key(id), event('c', 10L * id, "{'id':%d,'b':7}".formatted(id)));
    }

    assertThat(table.commit().texts()).containsExactly("{id=1, a=5}");
    assertThat(table.reasons)
        .hasSize(3)
        .allMatch(reason -> reason.contains("the column 'b' in place of 'a'"));

    UpdateSchema change = ApacheIceberg.load(table.path).updateSchema();
    (isRename ? change.renameColumn("a", "b") : change.deleteColumn("a")).commit();
    table.restart().send(0, key(6), event('c', 60, "{'id':6,'b':7}")).commit();
    table.send(1, key(2), event('c', 20, "{'id':2,'a':6}"));

    assertThat(table.commit().texts())
        .isEqualTo(
            isRename
                ? List.of("{id=1, b=5}", "{id=2, b=6}", "{id=6, b=7}")
                : List.of("{id=1}", "{id=2}", "{id=6, b=7}"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theEventsBeforeARenameAreReadAgainAfterTheUserHasRenamedTheColumn(boolean inOneCommit)
      throws IOException {
    String typed =
        "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','optional':true,'fields':["
            + "{'field':'id','type':'int64'},{'field':'%s','type':'int64','optional':true}]}]},'payload':%s}";
    open("--debezium").send(0, key(1), typed.formatted("a", event('c', 10, "{'id':1,'a':5}")));
    ApacheIceberg.load(table.commit().path).updateSchema().renameColumn("a", "b").commit();

    table.restart().send(0, key(2), typed.formatted("a", event('c', 20, "{'id':2,'a':6}")));
    if (!inOneCommit) {
      table.commit();
    }
    table.send(0, key(3), typed.formatted("b", event('c', 30, "{'id':3,'b':7}")));

    assertThat(table.commit().texts()).containsExactly("{id=1, b=5}", "{id=2, b=6}", "{id=3, b=7}");
  }

  @Test
  void aColumnWhoseNameChangesOnlyInCaseKeepsItsValues() throws IOException {
    open("--debezium").send(0, key(1), event('c', 10, "{'id':1,'Total':5}")).commit();
    table.send(0, key(3), event('c', 30, "{'id':3,'total':7}")).commit();
    table.send(1, key(2), event('c', 20, "{'id':2,'Total':6}"));

    assertThat(table.commit().texts())
        .containsExactly("{id=1, total=5}", "{id=2, total=6}", "{id=3, total=7}");
  }

  @Test
  void softDeletesKeepTheRowsOfDeletesTruncationsAndOldKeys() throws IOException {
    open("--debezium", "--soft-delete");
    for (int id = 1; id <= 3; id++) {
      table.send(0, key(id), event('r', 10, row(id, "n" + id)));
    }
    table.commit().send(0, key(1), event('d', 20, null)).send(0, key(1), null);
    table
        .send(0, key(2), event('d', 30, null), NEW_KEY)
        .send(0, key(4), event('c', 30, row(4, UNCHANGED)), OLD_KEY)
        .commit();
    table.send(0, null, event('t', 40, null)).send(0, key(3), event('c', 50, row(3, "again")));

    assertThat(table.commit().texts())
        .containsExactly(
            "{id=1, notes=n1, _deleted_at=20000000}",
            "{id=2, notes=n2, _deleted_at=30000000}",
            "{id=3, notes=again}",
            "{id=4, notes=n2, _deleted_at=40000000}");
  }

  @Test
  void whatCannotBeStoredIsRefusedAndWhatIsNoChangeIsPassedOver() throws IOException {
    open("--debezium")
        .send(0, null, event('c', 10, row(1, "a")))
        .send(0, null, "{'ts_ms':5}")
        .send(
            0, null, "{'status':'END','id':'7:1','event_count':1,'data_collections':[],'ts_ms':5}")
        .send(0, null, "{'source':{},'databaseName':'d','ddl':'DROP TABLE t'}")
        .send(0, null, event('u', 20, row(1, "b")))
        .send(0, key(1), event('c', 30, row(1, "c")))
        .send(0, null, "{'id':1,'status':'flat'}")
        .send(0, null, event('c', 40, row(1, "d")).substring(0, 60))
        .commit();

    assertThat(table.texts()).containsExactly("{id=1, notes=a}");
    assertThat(table.reasons)
        .satisfiesExactly(
            reason ->
                assertThat(reason)
                    .contains("updates a row of a table without a key", "message.key.columns"),
            reason ->
                assertThat(reason).contains("Its key has the columns [id], and the table's has []"),
            reason -> assertThat(reason).contains("ExtractNewRecordState"),
            reason -> assertThat(reason).contains("It ends too early"));
  }

  /** Keys are few, so rows move onto keys that others have left, and values move more than once. */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"true,true,false", "true,false,true", "false,true,false", "false,false,false"})
  void randomChangesEndAsInTheSource(boolean hasKey, boolean namesRuns, boolean keepsDeleted)
      throws IOException {
    for (long seed = 0; seed < Integer.getInteger("firn.seeds", 3); seed++) {
      table =
          new ChangedTable(
              directory.resolve("seed-" + seed), "--debezium", "--soft-delete=" + keepsDeleted);
      Random random = new Random(seed);
      RandomSource source = new RandomSource(random, hasKey);
      List<Deque<RandomSource.KafkaRecord>> partitions = source.deliver(150, 3, namesRuns);
      RandomSource.KafkaRecord first = partitions.get(0).remove();
      table.send(0, first.key(), first.value(), first.headers().toArray(String[]::new));
      while (partitions.stream().anyMatch(partition -> !partition.isEmpty())) {
        int partition = random.nextInt(partitions.size());
        for (int left = random.nextInt(25);
            left > 0 && !partitions.get(partition).isEmpty();
            left--) {
          RandomSource.KafkaRecord sent = partitions.get(partition).remove();
          table.send(partition, sent.key(), sent.value(), sent.headers().toArray(String[]::new));
        }
        if (random.nextBoolean()) {
          table.commit();
          if (random.nextInt(3) == 0) {
            table.restart();
          }
        }
      }

      assertThat(table.commit().texts())
          .as("seed %d", seed)
          .filteredOn(row -> !row.contains("_deleted_at"))
          .isEqualTo(source.texts());
      assertThat(table.reasons).as("seed %d", seed).isEmpty();
      table.close();
    }
  }
}
