package dev.firn.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.flink.runtime.TableLineage;
import dev.firn.sink.FirnSink;
import dev.firn.source.FirnSource;
import dev.firn.table.FirnTable;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageEdge;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.Test;

class LineageTest extends LakeTest {
  private static List<String> datasets(StreamExecutionEnvironment env) {
    LineageEdge edge = env.getStreamGraph().getLineageGraph().relations().get(0);
    return Stream.of(edge.source(), edge.sink())
        .flatMap(vertex -> vertex.datasets().stream())
        .map(dataset -> dataset.namespace() + " " + dataset.name())
        .toList();
  }

  @Test
  void aJobsGraphNamesTheTablesThatItReadsAndWrites() throws Exception {
    sql.run("CREATE TABLE a (id BIGINT)", "CREATE TABLE b (id BIGINT)");
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();

    env.fromSource(
            FirnSource.forRowData(FirnTable.at(path("a").toString())).build(),
            WatermarkStrategy.noWatermarks(),
            "a")
        .sinkTo(FirnSink.forRowData(FirnTable.at(path("b").toString())).build());
    assertThat(datasets(env)).containsExactly("file " + path("a"), "file " + path("b"));

    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    tables.registerCatalog("lake", sql.env().getCatalog("lake").orElseThrow());
    tables
        .createStatementSet()
        .addInsertSql("INSERT INTO lake.db.b SELECT * FROM lake.db.a")
        .attachAsDataStream();
    assertThat(datasets(env)).containsExactly("file lake.db.a", "file lake.db.b");
    assertThat(new TableLineage("s3a://bucket/db/t", Boundedness.BOUNDED).datasets())
        .singleElement()
        .returns("s3://bucket", LineageDataset::namespace)
        .returns("db/t", LineageDataset::name);
  }
}
