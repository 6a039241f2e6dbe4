package dev.firn.sink;

import static dev.firn.sink.Pipeline.HOUR;
import static dev.firn.sink.Pipeline.range;
import static dev.firn.sink.Pipeline.row;
import static org.apache.flink.table.api.DataTypes.ARRAY;
import static org.apache.flink.table.api.DataTypes.BYTES;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.INT;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.FirnException;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The sink's metrics, limits and options. */
@ExtendWith(SharedCluster.class)
class OperatingTest {
  private static final DataType WIDE =
      ROW(FIELD("a", STRING()), FIELD("b", BYTES()), FIELD("c", ARRAY(INT())));

  @TempDir Path directory;

  private FirnTable table() {
    return FirnTable.at(directory.toString());
  }

  @Test
  void metricsFollowRowsFromTheBufferOverDiskIntoTheTable() throws Exception {
    Pipeline job = new Pipeline(directory, 1);
    job.parallelism = 1;
    job.options.put("write-buffer-size", "1mb");
    job.start();
    range(0, 51_200).forEach(id -> job.topic.send(0, row(id, id % 50 * HOUR)));
    job.awaitConsumed();

    assertThat(job.metric("budgetBytes")).isEqualTo(1 << 20);
    assertThat(job.metric("bufferedBytes")).isBetween(1L, 1L << 20);
    assertThat(job.metric("spills")).isPositive();
    assertThat(job.metric("spilledBytes")).isGreaterThan(500_000);

    long bytes = Long.parseLong(job.commit().summary().get("added-files-size"));
    await().until(() -> job.metric("pendingCheckpoints") == 0);

    Map.of(
            0L,
            List.of(
                "bufferedBytes",
                "numRecordsSendErrors",
                "flushedDeleteFiles",
                "flushedReferencedDataFiles",
                "committedDeleteFilesCount",
                "committedDeleteFilesRecordCount",
                "committedDeleteFilesByteCount",
                "failedCommittables",
                "retriedCommittables",
                "pendingCommittables"),
            1L,
            List.of("totalCommittables", "successfulCommittables"),
            50L,
            List.of("flushedDataFiles", "committedDataFilesCount"),
            51_200L,
            List.of("numRecordsSend", "committedDataFilesRecordCount"),
            bytes,
            List.of("numBytesSend", "committedDataFilesByteCount"))
        .forEach(
            (value, names) ->
                names.forEach(name -> assertThat(job.metric(name)).as(name).isEqualTo(value)));
    for (String name :
        List.of(
            "currentSendTime",
            "lastFlushDurationMs",
            "lastCheckpointDurationMs",
            "lastCommitDurationMs",
            "elapsedSecondsSinceLastSuccessfulCommit")) {
      assertThat(job.metric(name)).as(name).isBetween(0L, 240_000L);
    }
    assertThat(
            SharedCluster.metrics(job.jobId, "IcebergStreamWriter.table.*.dataFilesSizeHistogram"))
        .singleElement()
        .satisfies(sizes -> assertThat(((Histogram) sizes).getCount()).isEqualTo(50));
  }

  @Test
  void theDefaultBudgetIsAShareOfTheHeapForEachSlot() throws Exception {
    Pipeline job = new Pipeline(directory, 1);
    job.parallelism = 1;
    job.start();
    job.awaitConsumed();

    assertThat(job.metric("budgetBytes")).isEqualTo(Runtime.getRuntime().maxMemory() / 4 / 8);
  }

  static Stream<Arguments> largeRows() {
    return Stream.of(
        Arguments.of("x".repeat(1_025), null, null, "a"),
        Arguments.of("é".repeat(600), null, null, "a"),
        Arguments.of("x".repeat(600), new byte[600], null, "b"),
        Arguments.of(null, null, new int[1_000], "c"));
  }

  @ParameterizedTest(name = "{index}: column {3}")
  @MethodSource("largeRows")
  void aRowPastTheLimitIsRefusedAndItsColumnNamed(String a, byte[] b, int[] c, String column) {
    RowData internal =
        GenericRowData.of(StringData.fromString(a), b, c == null ? null : new GenericArrayData(c));
    RowData binary = new RowDataSerializer((RowType) WIDE.getLogicalType()).toBinaryRow(internal);
    String refusal = "A row is too large: column '" + column + "'";

    for (RowData row : List.of(internal, binary)) {
      assertThatThrownBy(
              () ->
                  Jobs.write(
                      FirnSink.forRowData(table())
                          .schema(WIDE)
                          .option("max-row-size", "1kb")
                          .build(),
                      List.of(row)))
          .hasStackTraceContaining(refusal);
    }
    assertThatThrownBy(
            () ->
                Jobs.write(
                    FirnSink.forRow(table()).schema(WIDE).option("max-row-size", "1kb").build(),
                    List.of(Row.of(a, b, c))))
        .hasStackTraceContaining(refusal)
        .hasStackTraceContaining("'max-row-size' allows 1024");
    assertThat(ApacheIceberg.load(directory).snapshots()).isEmpty();
  }

  @Test
  void rowsOfTheDefaultLimitAreStoredInTheSmallestBudgetAndOneByteMoreIsNot() throws Exception {
    Sink<Row> sink =
        FirnSink.forRow(table()).schema(WIDE).option("write-buffer-size", "1mb").build();
    byte[] value = new byte[16 << 20];
    new Random(1).nextBytes(value);

    Jobs.write(sink, Collections.nCopies(3, Row.of(null, value, null)));

    assertThat(
            ApacheIceberg.rows(directory).stream().map(row -> row.get(1).equals(Bytes.wrap(value))))
        .containsExactly(true, true, true);
    assertThatThrownBy(() -> Jobs.write(sink, List.of(Row.of("x", value, null))))
        .hasStackTraceContaining("A row is too large");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          accept-replay                   | true    | the id of the sink's last snapshot
          branch                          | ' '     | a name without surrounding spaces
          commit-timeout                  | soon    | a duration with a unit
          distribution-mode               | random  | none, hash or adaptive
          max-row-size                    | 1gb     | to 256mb
          max-spill-size                  | -1      | a size such as 64mb
          write-buffer-size               | 100     | at least 1mb
          write-bufer-size                | 64mb    | Unknown sink option
          snapshot-property.operation     | delete  | reserved
          snapshot-property.total-records | 0       | reserved
          """)
  void aBadOptionIsRefusedBeforeTheTableIsCreated(String option, String value, String reason) {
    assertThatThrownBy(() -> FirnSink.forRow(table()).schema(WIDE).option(option, value).build())
        .isInstanceOf(FirnException.class)
        .hasMessageContainingAll(option, reason);
    assertThat(directory).isEmptyDirectory();
  }
}
