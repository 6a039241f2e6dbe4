package dev.firn.source;

import dev.firn.internal.flink.types.FlinkTypes;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.configuration.MetricOptions;
import org.apache.flink.connector.testframe.environment.MiniClusterTestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemSplitDataWriter;
import org.apache.flink.connector.testframe.external.source.DataStreamSourceExternalContext;
import org.apache.flink.connector.testframe.external.source.TestingSourceSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SourceTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Assertions;

/** Flink's own tests of a source: splits, savepoints, rescaling, metrics and a lost TaskManager. */
class SourceSuiteTest extends SourceTestSuiteBase<RowData> {
  @TestEnv
  final MiniClusterTestEnvironment flink =
      new MiniClusterTestEnvironment(
          new MiniClusterResourceConfiguration.Builder()
              .setConfiguration(
                  SharedCluster.loopback()
                      .set(MetricOptions.METRIC_FETCHER_UPDATE_INTERVAL, Duration.ofMillis(100)))
              .setNumberSlotsPerTaskManager(6)
              .setRpcServiceSharing(RpcServiceSharing.DEDICATED)
              .withHaLeadershipControl()
              .build());

  @TestSemantics final CheckpointingMode[] semantics = {CheckpointingMode.EXACTLY_ONCE};

  @TestContext final ExternalContextFactory<TableContext> tables = name -> new TableContext();

  /**
   * The suite makes a bounded source before it writes the rows, and Firn's chooses its snapshot
   * when built.
   */
  private static final class BuiltOnFirstUse implements InvocationHandler, Serializable {
    private static final long serialVersionUID = 1L;
    private final transient FirnSource.Builder<RowData> builder;
    private Source<RowData, ?, ?> source;

    BuiltOnFirstUse(FirnSource.Builder<RowData> builder) {
      this.builder = builder;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Exception {
      if (source == null) {
        source = builder.build();
      }
      return method.invoke(source, arguments);
    }
  }

  /** Each write is a commit of one file. */
  static final class TableContext implements DataStreamSourceExternalContext<RowData> {
    private static final long serialVersionUID = 1L;
    private static final RowType ROW = FlinkTypes.toRowType(Ids.SCHEMA.struct());

    private final Path directory =
        Assertions.assertDoesNotThrow(() -> Files.createTempDirectory("firn-suite"));
    private final Ids ids = new Ids(directory);
    private long nextId;

    @Override
    @SuppressWarnings("unchecked")
    public Source<RowData, ?, ?> createSource(TestingSourceSettings settings) {
      FirnSource.Builder<RowData> builder =
          ids.source().streaming(settings.getBoundedness() != Boundedness.BOUNDED);
      return (Source<RowData, ?, ?>)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Source.class, ResultTypeQueryable.class},
              new BuiltOnFirstUse(builder));
    }

    @Override
    public ExternalSystemSplitDataWriter<RowData> createSourceSplitDataWriter(
        TestingSourceSettings settings) {
      return new ExternalSystemSplitDataWriter<>() {
        @Override
        public void writeRecords(List<RowData> rows) {
          Assertions.assertDoesNotThrow(
              () ->
                  ApacheIceberg.append(
                      ids.table, rows.stream().map(row -> List.of(row.getLong(0))).toList()));
        }

        @Override
        public void close() {}
      };
    }

    /** Binary rows, as the collecting sink returns them. */
    @Override
    public List<RowData> generateTestData(TestingSourceSettings settings, int split, long seed) {
      RowDataSerializer serializer = new RowDataSerializer(ROW);
      return Stream.<RowData>generate(
              () -> serializer.toBinaryRow(GenericRowData.of(nextId++)).copy())
          .limit(200)
          .toList();
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
      return InternalTypeInfo.of(ROW);
    }

    @Override
    public List<URL> getConnectorJarPaths() {
      return List.of();
    }

    @Override
    public void close() throws IOException {
      FileUtils.deleteDirectory(directory.toFile());
    }
  }
}
