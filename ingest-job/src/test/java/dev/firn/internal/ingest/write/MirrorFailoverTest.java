package dev.firn.internal.ingest.write;

import static dev.firn.internal.ingest.write.Events.binlog;
import static dev.firn.internal.ingest.write.Events.key;
import static dev.firn.internal.ingest.write.Events.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.ingest.message.Message;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mirror whose database has gone on with a log that has lower positions. */
class MirrorFailoverTest extends WithChangedTable {
  @BeforeEach
  void readTheOldLog() throws IOException {
    open("--debezium").send(0, key(1), binlog('c', 900, 1, row(1, "a")));
    table.send(1, key(2), binlog('c', 900, 5, row(2, "b"))).commit();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void anAddedColumnKeepsItsValuesWhenAnotherPartitionLags(int ahead) throws IOException {
    table.send(ahead, key(3), binlog('c', 3, 20, "{'id':3,'notes':'c','size':7}")).commit();
    table.send(1 - ahead, key(4), binlog('c', 3, 10, row(4, "d"))).commit();
    table.send(1 - ahead, key(5), binlog('c', 3, 30, "{'id':5,'notes':'e','size':8}")).commit();

    assertThat(table.texts())
        .contains("{id=3, notes=c, size=7}", "{id=4, notes=d}", "{id=5, notes=e, size=8}");
    assertThat(table.reasons).isEmpty();
  }

  @Test
  void aRenameAfterAnAddedColumnWaitsForTheUser() throws IOException {
    table.send(1, key(3), binlog('c', 3, 10, "{'id':3,'notes':'c','size':7}")).commit();
    String renamed = binlog('c', 3, 20, "{'id':4,'text':'d','size':8}");

    assertThat(table.send(1, key(4), renamed).commit().texts()).contains("{id=1, notes=a}");
    assertThat(table.reasons).singleElement().asString().contains("'text' in place of 'notes'");

    ApacheIceberg.load(table.path).updateSchema().renameColumn("notes", "text").commit();
    assertThat(table.restart().send(1, key(4), renamed).commit().texts())
        .contains("{id=1, text=a}", "{id=4, text=d, size=8}");
  }

  @Test
  void anAddedColumnIsNotLostInARenameEither() throws IOException {
    table.send(1, key(3), binlog('c', 3, 10, "{'id':3,'notes':'c','size':7}")).commit();
    table.send(1, key(4), binlog('c', 3, 20, "{'id':4,'notes':'d','width':8}")).commit();

    assertThat(table.reasons).singleElement().asString().contains("'width' in place of 'size'");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aDropOutlastsACrashAndTheEventsThatAreReadAgain(int partition) throws IOException {
    Message older = table.send(partition, key(3), binlog('c', 3, 10, row(3, "c"))).takeBack();
    Message newer = table.send(1, key(4), binlog('c', 3, 20, key(4))).takeBack();
    table.send(older).send(newer).crash();

    table.send(older).commit().send(newer).commit();

    assertThat(table.texts()).containsExactly("{id=1}", "{id=2}", "{id=3}", "{id=4}");
    table.send(0, key(5), binlog('c', 3, 30, row(5, "added again"))).commit();
    assertThat(table.texts()).contains("{id=3}", "{id=5, notes=added again}");
    assertThat(table.reasons).isEmpty();
  }

  @Test
  void columnsStayInOrderThroughASecondFailoverThatADeleteShows() throws IOException {
    table.send(0, key(3), binlog('c', 3, 10, "{'id':3,'notes':'c','size':7}")).commit();
    table.send(0, key(1), binlog('d', 1, 20, null)).commit().restart();
    table.send(0, key(4), binlog('c', 1, 30, "{'id':4,'notes':'d','size':8,'tag':'x'}")).commit();
    table.send(1, key(5), binlog('c', 3, 15, "{'id':5,'notes':'e','size':9}")).commit();

    assertThat(table.texts()).contains("{id=4, notes=d, size=8, tag=x}", "{id=5, notes=e, size=9}");
  }

  @ParameterizedTest
  @ValueSource(ints = {900, 3})
  void aDropThatIsReadAfterTheColumnWasAddedAgainIsRefused(int file) throws IOException {
    table.send(0, key(3), binlog('c', 3, 30, row(3, "added again"))).commit().restart();
    table.send(1, key(4), binlog('c', file, 20, key(4))).commit();

    assertThat(table.texts()).contains("{id=3, notes=added again}");
    assertThat(table.reasons).singleElement().asString().contains("'notes'", "after a failover");
  }

  @Test
  void aKeyThatMovesToANewPartitionWins() throws IOException {
    table.send(1, key(2), binlog('u', 3, 10, row(2, "c"))).commit().restart();

    table.send(2, key(2), binlog('u', 3, 20, row(2, "moved")));
    table.send(3, key(1), binlog('d', 3, 30, null));

    assertThat(table.commit().texts()).containsExactly("{id=2, notes=moved}");
  }
}
