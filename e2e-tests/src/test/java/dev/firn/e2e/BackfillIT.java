package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.ApacheIceberg;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("e2e")
class BackfillIT {
  @TempDir Path path;

  private void write(String heap, String workload) throws Exception {
    Programs.run(
            path,
            Map.of(),
            Programs.java(),
            heap,
            Programs.SHORT_LIVED,
            Programs.UNVERIFIED,
            "-XX:+ExitOnOutOfMemoryError",
            "-cp",
            System.getProperty("java.class.path"),
            Backfill.class.getName(),
            path,
            workload)
        .successfulOutput();
  }

  @Test
  void theLastValueOfEachOfTenMillionKeysWinsInASmallHeap() throws Exception {
    write("-Xmx128m", "keys");

    Table table = ApacheIceberg.load(path);
    assertThat(table.currentSnapshot().summary())
        .containsEntry("total-records", "" + Backfill.KEYS);
    BitSet ids = new BitSet();
    try (CloseableIterable<Record> rows =
        IcebergGenerics.read(table).select("id", "text").build()) {
      for (Record row : rows) {
        int id = row.get(0, Long.class).intValue();
        ids.set(id, (row.get(1) != null) == (id % 10 == 0));
      }
    }
    assertThat(ids.nextClearBit(0)).isEqualTo(Backfill.KEYS);
  }

  @ParameterizedTest
  @ValueSource(strings = {"append", "upsert"})
  void shuffledRowsOfThousandsOfDatesFitASmallHeap(String workload) throws Exception {
    write("-Xmx512m", workload);

    // Upserts are routed by key, so both writers have rows of each date.
    assertThat(ApacheIceberg.files(path))
        .hasSize(Backfill.DATES * (workload.equals("upsert") ? 2 : 1));
    BitSet ids = new BitSet();
    List<List<?>> rows =
        ApacheIceberg.rows(IcebergGenerics.read(ApacheIceberg.load(path)).select("id"));
    rows.forEach(row -> ids.set(((Long) row.get(0)).intValue()));
    assertThat(List.of(rows.size(), ids.nextClearBit(0))).containsOnly(Backfill.ROWS);
  }
}
