package dev.firn.internal.table.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.catalog.Catalog;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit whose reply is lost, and which others overtake before it looks at the table again. */
class ExpiredAttemptTest {
  @TempDir Path path;
  private TableAddress address;
  private int attempts;

  @BeforeEach
  void createTable() throws IOException {
    address = TableAddress.of(path.toString());
    address.createIfMissing(
        Layout.of(
            Schema.of(Field.required(1, "id", PrimitiveType.LONG)), PartitionSpec.UNPARTITIONED),
        TableProperties.NONE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void itIsNotRepeatedOnceTheSnapshotThatWouldTellHasExpired(boolean lands) throws IOException {
    Table table = losingFirstReply(lands, true);

    assertThatThrownBy(() -> CommitLoop.commit(table, this::appendOnce))
        .isInstanceOf(CommitUnknownException.class)
        .hasCauseInstanceOf(ExpiredAttemptException.class)
        .hasMessageContaining("the snapshot that would tell has expired");
    assertThat(attempts).isOne();
  }

  @ParameterizedTest
  @CsvSource({"true, 1", "false, 2"})
  void otherwiseItLandsOnce(boolean lands, int expectedAttempts) throws IOException {
    CommitLoop.commit(losingFirstReply(lands, false), this::appendOnce);

    assertThat(attempts).isEqualTo(expectedAttempts);
    assertThat(address.open().metadata().history().snapshots()).hasSize(3);
  }

  private void appendOnce(Attempt attempt) throws IOException {
    attempt.requireNoExpiredAttempt();
    attempts++;
    append(attempt);
  }

  private static void append(Attempt attempt) throws IOException {
    attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(List.of()), Map.of());
  }

  private Table losingFirstReply(boolean lands, boolean expires) throws IOException {
    Catalog real = address.catalog().connect();
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (!method.getName().equals("commit") || attempts > 1) {
            return method.invoke(real, arguments);
          }
          if (lands) {
            method.invoke(real, arguments);
          }
          CommitLoop.commit(address.open(), ExpiredAttemptTest::append);
          Set<Long> old = Set.copyOf(address.open().metadata().history().snapshots().keySet());
          CommitLoop.commit(address.open(), ExpiredAttemptTest::append);
          if (expires) {
            CommitLoop.commit(
                address.open(), attempt -> attempt.add(new Update.RemoveSnapshots(old)));
          }
          throw new CommitUnknownException("The reply is lost");
        };
    Catalog catalog =
        (Catalog)
            Proxy.newProxyInstance(
                Catalog.class.getClassLoader(), new Class<?>[] {Catalog.class}, handler);
    return Table.load(catalog, address.name(), address.storage()).orElseThrow();
  }
}
