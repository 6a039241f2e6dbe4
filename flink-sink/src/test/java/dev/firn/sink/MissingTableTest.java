package dev.firn.sink;

import static dev.firn.sink.Pipeline.range;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.flink.types.Declaration;
import dev.firn.internal.sink.TableSink;
import dev.firn.internal.sink.input.RowInput;
import dev.firn.internal.sink.plan.MissingTable;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sink whose table is created when its job starts, as in SQL. */
@ExtendWith(SharedCluster.class)
class MissingTableTest {
  private static final RowType TYPE = (RowType) Pipeline.TYPE.getLogicalType();
  private static final Declaration DECLARED =
      Declaration.of(TYPE, "hour(ts)", Map.of("write.parquet.compression-codec", "gzip"));

  @TempDir Path directory;
  private Pipeline job;

  @BeforeEach
  void plan() throws IOException {
    job = new Pipeline(directory, 2).restarts(3);
    job.ownSink = sinkFor(job.path);
  }

  @Test
  void theJobRecoversThoughItsTableHasBeenAltered() throws Exception {
    assertThat(job.path).doesNotExist();
    job.start();
    job.send(0, 10);
    job.commit();
    job.inIceberg().updateSchema().renameColumn("id", "key").commit();
    job.inIceberg().updateSpec().removeField("ts_hour").commit();
    job.inIceberg().updateProperties().set("write.parquet.compression-codec", "zstd").commit();

    job.send(10, 20);
    job.topic.crash();
    job.send(20, 30);
    job.stop(false);

    assertThat(job.ids()).isEqualTo(range(0, 30));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestoredJobWhoseTableWasDroppedIsRefused(boolean routerHasOwnTask) throws Exception {
    job.beforeSink =
        rows -> routerHasOwnTask ? rows.map(row -> row, Pipeline.ROWS).startNewChain() : rows;
    job.start();
    job.send(0, 10);
    String savepoint = job.stop(false);
    FileUtils.deleteDirectory(job.path.toFile());

    job.ownSink = sinkFor(job.path);
    job.restore(savepoint);
    assertThat(job.failure()).contains("has been dropped since this job wrote to it");
    assertThat(job.path).doesNotExist();

    DECLARED.create(TableAddress.of(job.path.toString()));
    job.restore(savepoint);
    assertThat(job.failure()).contains("has been replaced by another");
  }

  @Test
  void aSinkThatIsAddedToARestoredJobCreatesItsTable() throws Exception {
    job.start();
    job.send(0, 10);
    String savepoint = job.stop(false);

    Path added = directory.resolve("added");
    Sink<Row> second = sinkFor(added);
    job.beforeSink =
        rows -> {
          rows.sinkTo(second).uid("added");
          return rows;
        };
    job.restore(savepoint);
    job.send(10, 14);
    job.stop(false);

    assertThat(job.ids()).isEqualTo(range(0, 14));
    assertThat(ApacheIceberg.ids(added)).containsExactlyInAnyOrderElementsOf(range(10, 14));
  }

  @Test
  void aTableThatSomebodyElseHasCreatedDifferentlyIsRefused() throws Exception {
    TableAddress address = TableAddress.of(job.path.toString());
    DECLARED.withPrimaryKey(List.of("id")).create(address);
    job.start();
    assertThat(job.failure()).contains("with another primary key");

    FileUtils.deleteDirectory(job.path.toFile());
    Declaration.of(TYPE, "day(ts)", DECLARED.properties()).create(address);
    job.start();
    assertThat(job.failure()).contains("declared as 'hour(ts)', but is 'day(ts)'");
    assertThat(job.inIceberg().properties().keySet())
        .noneMatch(key -> key.startsWith("firn.owner"));
  }

  private static Sink<Row> sinkFor(Path path) throws IOException {
    MissingTable missing = new MissingTable(TableAddress.of(path.toString()), DECLARED, Map.of());
    return new TableSink<>(missing.plan(missing.draft()), new RowInput(TYPE));
  }
}
