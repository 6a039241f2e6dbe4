package dev.firn.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.e2e.OrderHistory.Checksum;
import dev.firn.internal.table.json.Json;
import dev.firn.testing.SharedData;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;

/**
 * Has PyIceberg read the table of orders again and again. Each read must succeed, and find for each
 * Kafka partition a version of its {@link OrderHistory} that is no older than the last one found.
 */
final class OrdersReader implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofSeconds(10);

  private final Load load;
  private final Dialogue pyIceberg;
  private final Repeater reads;
  private final int[] versions = new int[Load.PARTITIONS];

  /** The catalog is given as PyIceberg's properties. */
  OrdersReader(Load load, JsonNode catalog, String table) throws Exception {
    this.load = load;
    pyIceberg =
        new Dialogue(
            Map.of("AWS_EC2_METADATA_DISABLED", "true"),
            Programs.words(
                Programs.tool("python"),
                SharedData.projectRoot().resolve("e2e-tests/src/test/python/orders.py"),
                catalog.toString(),
                table,
                Load.PARTITIONS));
    reads = Repeater.withPause(PAUSE, this::read);
  }

  /** Fails if a read has. */
  void check() throws Exception {
    reads.check();
  }

  /** Returns the number of reads, after one more that must find every change. */
  long finish() throws Exception {
    long count = reads.stop();
    Arrays.setAll(versions, partition -> load.history(partition).lastVersion());
    read();
    return count + 1;
  }

  @Override
  public void close() {
    reads.close();
    pyIceberg.close();
  }

  private void read() throws Exception {
    pyIceberg.ask("read");
    JsonNode checksums = Json.parse(pyIceberg.answer("orders:"));
    for (int partition = 0; partition < Load.PARTITIONS; partition++) {
      JsonNode sums = checksums.get(partition);
      Checksum found =
          new Checksum(sums.get(0).longValue(), sums.get(1).longValue(), sums.get(2).longValue());
      versions[partition] = load.history(partition).versionWith(found, versions[partition]);
    }
  }
}
