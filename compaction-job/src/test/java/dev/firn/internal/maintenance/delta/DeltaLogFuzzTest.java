package dev.firn.internal.maintenance.delta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.IcebergDeletes;
import dev.firn.testing.fuzz.Fuzzer;
import dev.firn.testing.fuzz.JsonMutator;
import dev.firn.testing.fuzz.ParquetMutator;
import dev.firn.testing.fuzz.ReplacedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltaLogFuzzTest {
  private static final Storage LOCAL = new LocalStorage();

  @TempDir static Path path;
  private static TableMetadata table;
  private static DeltaLog valid;

  @BeforeAll
  static void publishATableWithAVector() throws IOException {
    Schema schema =
        Schema.of(
            Field.required(1, "id", PrimitiveType.LONG),
            Field.optional(2, "kind", PrimitiveType.STRING));
    org.apache.iceberg.Table written =
        ApacheIceberg.create(
            path,
            schema,
            Partitioning.parse("kind", schema),
            Map.of("firn.publish.delta", "true", "format-version", "3"));
    ApacheIceberg.append(written, List.of(List.of(1L, "a"), List.of(2L, "a")));
    org.apache.iceberg.RowDelta delta = written.newRowDelta();
    IcebergDeletes.byPosition(written, Map.of(ApacheIceberg.files(path).get(0), List.of(0L)))
        .forEach(delta::addDeletes);
    delta.commit();
    new DeltaPublisher(TableAddress.of(path.toString()).open())
        .run(Duration.ofDays(1), false, Instant.now());
    table = TableAddress.of(path.toString()).open().metadata();
    valid = new DeltaLog(LOCAL, table);
    assertThat(LogState.of(valid, 0).vectorReferences()).hasSize(1);
  }

  private static byte[] mutateOneLine(byte[] commit, Random random) {
    List<String> lines = new ArrayList<>(new String(commit, UTF_8).lines().toList());
    int at = random.nextInt(lines.size());
    lines.set(at, new String(JsonMutator.mutate(lines.get(at).getBytes(UTF_8), random), UTF_8));
    return String.join("\n", lines).getBytes(UTF_8);
  }

  /** What the next publication takes from it. */
  private static List<?> use(LogState state) {
    return List.of(
        state.files(), state.vectorReferences(), state.protocol().enabledIn(state.metadata()));
  }

  @Test
  void commits() throws IOException {
    String location = valid.files().commit(0);

    new Fuzzer<>("Delta commits", LOCAL.readAll(location), DeltaLogFuzzTest::mutateOneLine)
        .decoder(
            bytes -> {
              DeltaLog log = new DeltaLog(new ReplacedFile(location, bytes), table);
              return List.of(log.head(), log.isDamaged(), use(new LogStateCache().of(log)));
            })
        .errorsName(location)
        .run(300);
  }

  @Test
  void footersOfDataFiles() throws IOException {
    List<FileTask> tasks = new ArrayList<>();
    new Scan(LOCAL, table, table.schema(), Expression.Constant.TRUE)
        .contents(table.history().current().orElseThrow())
        .forEach(tasks::add);
    FileTask task = tasks.get(0);
    String location = task.file().location();

    new Fuzzer<>("footers for Delta", LOCAL.readAll(location), ParquetMutator::mutate)
        .decoder(
            bytes ->
                new FooterCache().read(new ReplacedFile(location, bytes), NameMapping.NONE, task))
        .errorsName(location)
        .run(300);
  }

  @Test
  void checkpoints() throws IOException {
    String location = valid.files().checkpoint(0);
    byte[] checkpoint = DeltaCheckpoints.encode(visitor -> valid.replay(0, visitor));

    new Fuzzer<>("Delta checkpoints", checkpoint, ParquetMutator::mutate)
        .decoder(
            bytes -> {
              LogState state = new LogState();
              DeltaCheckpoints.read(new ReplacedFile(location, bytes), location, state);
              return use(state);
            })
        .errorsName(location)
        .run(100);
  }
}
