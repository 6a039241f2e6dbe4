package dev.firn.internal.source.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.progress.ReadStart;
import dev.firn.internal.table.schema.Schema;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AncestryTest {
  @ParameterizedTest
  @CsvSource({"append,true", "replace,false", "overwrite,false"})
  void aSnapshotWithoutAParentIsTheFirstOnlyIfItAppendedEveryRow(String operation, boolean first) {
    Snapshot only =
        new Snapshot(
            7,
            null,
            3,
            0,
            "list",
            List.of(),
            Map.of("operation", operation, "added-records", "2", "total-records", "2"),
            0,
            null);
    TableMetadata table =
        TableMetadata.create(
            "file:///t", Layout.of(Schema.of(), PartitionSpec.UNPARTITIONED), TableProperties.NONE);

    assertThat(new Ancestry(table, List.of(only)).find(ReadStart.BEGINNING).isPresent())
        .isEqualTo(first);
  }
}
