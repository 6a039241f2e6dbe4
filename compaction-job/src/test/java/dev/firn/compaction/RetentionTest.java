package dev.firn.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RetainedSnapshots;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Dropping old partitions. */
class RetentionTest {
  @TempDir Path path;

  private final long now = Instant.now().getEpochSecond() / 3_600;

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void onlyPartitionsThatHaveWhollyEndedGoWithTheirDeletes(String version) throws Exception {
    Hours hours =
        new Hours(
                path,
                "format-version",
                version,
                "firn.partition.max-age-ms",
                String.valueOf(Duration.ofHours(10).toMillis()))
            .fill(1, 2, now - 12, now - 11, now - 10, now);
    hours.deletePositions(Map.of(hours.fileFrom(0), List.of(0L)));
    hours.deleteIds(hours.fileFrom(2), 2);
    ApacheIceberg.append(hours.table, List.of(Arrays.asList(99L, null)));
    Maintenance job = new Maintenance(path);
    job.ahead = Duration.between(Instant.now(), Instant.ofEpochSecond(now * 3_600 + 1_800));

    job.round().round();

    assertThat(hours.ids()).containsExactly(4L, 5L, 6L, 7L, 99L);
    assertThat(hours.total("delete-files")).isEqualTo("0");
    assertThat(job.total("droppedDataFiles")).isEqualTo(2);
    assertThat(hours.table.currentSnapshot().operation()).isEqualTo("delete");
    assertThat(hours.table.currentSnapshot().summary())
        .containsEntry("firn.task", "retention")
        .containsEntry("deleted-records", "4");
    RetainedSnapshots.assertStorageMatches(path);
  }

  @Test
  void eachFileIsJudgedByItsOwnSpec() throws Exception {
    Hours hours = new Hours(path).fill(1, 1, 0);
    hours.table.updateSpec().removeField("ts_hour").commit();
    hours.fill(1, 1, 0);
    hours.table.updateSpec().addField(Expressions.year("ts")).commit();
    hours.fill(1, 1, 0, now);

    new Maintenance(path, "--drop-partitions-older-than", "0s").round();

    assertThat(hours.ids()).containsExactly(1L, 3L);
  }

  @Test
  void aColumnOfDatesCountsAsTime() throws Exception {
    Schema schema =
        Schema.of(
            Field.required(1, "id", PrimitiveType.LONG),
            Field.required(2, "dt", PrimitiveType.DATE));
    int today = (int) (now / 24);
    ApacheIceberg.append(
        ApacheIceberg.create(path, schema, Partitioning.parse("dt", schema), Map.of()),
        List.of(List.of(1L, today - 4), List.of(2L, today - 2)));

    Maintenance.once(path, "--drop-partitions-older-than", "3d");

    assertThat(ApacheIceberg.ids(path)).containsExactly(2L);
  }

  @Test
  void aTableWithoutTimeIsRefusedAndOtherwiseMaintained() throws Exception {
    Hours hours = new Hours(path).fill(2, 1, 0);
    hours.table.updateSpec().removeField("ts_hour").commit();

    assertThat(new Maintenance(path, "--once", "--drop-partitions-older-than", "0s").failingRound())
        .singleElement()
        .asString()
        .contains("no date or timestamp partitions the table");
    assertThat(hours.rowsPerFile()).containsExactly(2L);
  }
}
