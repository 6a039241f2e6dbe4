package dev.firn.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.maintenance.expiry.ExpiryPlan;
import dev.firn.internal.maintenance.expiry.Retention;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HistoryCapTest {
  private static final Instant NOW = Instant.parse("2026-03-01T12:00:00Z");
  private static final int SNAPSHOTS = 2_100;

  /** The snapshots are a second apart. Where the cap cuts, one more stays for a daily tag. */
  @ParameterizedTest
  @CsvSource({
    // cap, flag, property, branch, retain-last, kept
    "    ,        ,          ,          ,     , 2001",
    "    ,    P30D,          ,          ,     , 2100",
    "2000,    P30D,          ,          ,     , 2100",
    "    ,        , 864000000,          ,     , 2100",
    "    ,        ,          , 864000000,     , 2100",
    "    ,        ,          ,          , 2050, 2051",
    "    , PT2050S,          ,          ,     , 2050",
    "    ,   PT10S,          ,          ,     ,   10",
    "  50,    P30D,          ,          ,     ,   51",
    "  50,        , 864000000,          ,     ,   51"
  })
  void whatTheUserHasSetWinsOverTheDefaultCap(
      String cap, Duration flag, String property, Long branch, Integer retainLast, int kept) {
    Map<String, String> properties = new HashMap<>();
    properties.compute(TableMetadata.MAX_SNAPSHOTS, (key, unset) -> cap);
    properties.compute("history.expire.max-snapshot-age-ms", (key, unset) -> property);
    TableMetadata table =
        TableMetadata.create(
            "file:///t",
            Layout.of(Hours.SCHEMA, PartitionSpec.UNPARTITIONED),
            new TableProperties(properties));
    History history = table.history();
    for (long id = 1; id <= SNAPSHOTS; id++) {
      long millis = NOW.minusSeconds(SNAPSHOTS - id).toEpochMilli();
      Long parent = id == 1 ? null : id - 1;
      history =
          history.withSnapshot(
              new Snapshot(id, parent, id, millis, "list", List.of(), Map.of(), 0, null));
    }
    SnapshotRef main = new SnapshotRef(SNAPSHOTS, true, null, branch, null);
    table = table.withHistory(history.withRef(SnapshotRef.MAIN, main, NOW.toEpochMilli()));

    assertThat(new ExpiryPlan(table, new Retention(retainLast, flag), NOW).expiredSnapshots())
        .hasSize(SNAPSHOTS - kept);
  }
}
