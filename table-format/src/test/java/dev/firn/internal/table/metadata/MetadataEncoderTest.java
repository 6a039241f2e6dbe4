package dev.firn.internal.table.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.TestTables;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.partition.PartitionSpec;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.TableMetadataParser;
import org.junit.jupiter.api.Test;

class MetadataEncoderTest {
  private final MetadataEncoder encoder = new MetadataEncoder();

  private static TableMetadata plus(TableMetadata table, long id, String note) {
    Snapshot snapshot =
        new Snapshot(
            id,
            table.history().current().map(Snapshot::snapshotId).orElse(null),
            table.history().nextSequenceNumber(),
            table.lastUpdatedMillis(),
            "/list-" + id,
            List.of(),
            Map.of("operation", Snapshot.APPEND, "note", note),
            0,
            null);
    return at(new Update.AddSnapshot(snapshot).applyTo(table), id);
  }

  private static TableMetadata at(TableMetadata table, long id) {
    return new Update.SetRef(SnapshotRef.MAIN, SnapshotRef.branch(id)).applyTo(table);
  }

  @Test
  void eachVersionIsWholeWhateverCameBefore() throws IOException {
    TableMetadata empty =
        TableMetadata.create(
            "/t",
            Layout.of(TestTables.SCHEMA, PartitionSpec.UNPARTITIONED),
            new TableProperties(Map.of("comment", "}]\"")));
    TableMetadata two = plus(plus(empty, 1, "a"), 2, "\"snö\" ❄ 🧊\n");
    TableMetadata three = plus(two, 3, "c");

    for (TableMetadata version :
        List.of(
            empty,
            two,
            three,
            three,
            plus(two, 3, "the same id, from a retry"),
            two,
            at(three, 1),
            three.withoutSnapshots(Set.of(2L)),
            plus(three.withoutSnapshots(Set.of(1L)), 4, "d"),
            empty)) {
      byte[] json = encoder.encode(version);

      assertThat(TableMetadataJson.read(TableMetadataJson.parse(json))).isEqualTo(version);
      org.apache.iceberg.TableMetadata parsed =
          TableMetadataParser.fromJson(new String(json, UTF_8));
      assertThat(parsed.snapshots().stream().map(snapshot -> snapshot.summary().get("note")))
          .containsExactlyElementsOf(
              version.history().snapshots().values().stream()
                  .map(snapshot -> snapshot.summary().get("note"))
                  .toList());
      assertThat(parsed.snapshotLog().stream().map(HistoryEntry::snapshotId))
          .containsExactlyElementsOf(
              version.history().log().stream().map(History.LogEntry::snapshotId).toList());
    }
  }
}
