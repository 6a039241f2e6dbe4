package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.e2e.Load.Event;
import dev.firn.e2e.Load.Kind;
import dev.firn.e2e.Orders.Order;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Compares tables with what a {@link Load} has sent, through Apache Iceberg's library. */
record Audit(Function<String, Table> tables, Load load) {
  static final List<String> TABLES =
      List.of(
          "events",
          "quarantine",
          "events_copy",
          "orders",
          "totals",
          "lookups",
          "shop_customers",
          "shop_orders",
          "shop_visits");

  private Table table(String name) {
    return tables.apply(name);
  }

  long rows(String table) {
    Snapshot current = table(table).currentSnapshot();
    return current == null ? 0 : Long.parseLong(current.summary().get("total-records"));
  }

  long sent(Kind kind) {
    return LongStream.range(0, load.events()).filter(id -> new Event(id).kind() == kind).count();
  }

  /** The newest snapshot that is not maintenance, by the table. It moves while a pipeline works. */
  Map<String, Long> lastWrites() {
    return TABLES.stream()
        .collect(
            Collectors.toMap(
                name -> name,
                name ->
                    StreamSupport.stream(table(name).snapshots().spliterator(), false)
                        .filter(snapshot -> !snapshot.summary().containsKey("firn.task"))
                        .mapToLong(Snapshot::sequenceNumber)
                        .max()
                        .orElse(0)));
  }

  /** The maintenance among the snapshots that are retained now, as in "orders: compaction". */
  List<String> maintenanceTasks() {
    return TABLES.stream()
        .flatMap(
            name ->
                StreamSupport.stream(table(name).snapshots().spliterator(), false)
                    .map(snapshot -> snapshot.summary().get("firn.task"))
                    .filter(Objects::nonNull)
                    .map(task -> name + ": " + task))
        .toList();
  }

  void checkNoEqualityDeletes() {
    for (String name : TABLES) {
      assertThat(table(name).snapshots())
          .as(name)
          .allMatch(snapshot -> "0".equals(snapshot.summary().get("total-equality-deletes")));
    }
  }

  void checkExpiry() {
    for (String name : TABLES) {
      assertThat(table(name).snapshots())
          .as(name)
          .allMatch(snapshot -> snapshot.sequenceNumber() > 1);
    }
  }

  long snapshotsEver() {
    return TABLES.stream().mapToLong(name -> table(name).currentSnapshot().sequenceNumber()).sum();
  }

  void checkIngest() throws IOException {
    checkOnce(
        "events",
        Kind.GOOD,
        row -> {
          Event event = checkContents(row);
          assertThat(origin(row)).isEqualTo(event);
          assertThat(row.getField(event.extraColumn())).isEqualTo(String.valueOf(event.id()));
          return event;
        });
    checkOnce(
        "quarantine",
        Kind.BAD,
        row -> {
          assertThat(row.getField("raw")).isEqualTo(UTF_8.encode(origin(row).value()));
          return origin(row);
        });
  }

  void checkCopy(String table) throws IOException {
    checkOnce(table, Kind.GOOD, Audit::checkContents);
  }

  private static Event origin(Record row) {
    return Event.at((Integer) row.getField("kafka_partition"), (Long) row.getField("kafka_offset"));
  }

  private static Event checkContents(Record row) {
    Event event = new Event((Long) row.getField("id"));
    assertThat(((OffsetDateTime) row.getField("ts")).toInstant()).isEqualTo(event.time());
    assertThat(row.getField("url")).isEqualTo(event.url());
    return event;
  }

  private void checkOnce(String table, Kind kind, Function<Record, Event> check)
      throws IOException {
    BitSet seen = new BitSet();
    try (CloseableIterable<Record> rows = IcebergGenerics.read(table(table)).build()) {
      for (Record row : rows) {
        int id = Math.toIntExact(check.apply(row).id());
        assertThat(seen.get(id)).as("%s has %s twice", table, id).isFalse();
        seen.set(id);
      }
    }
    assertThat(
            IntStream.range(0, Math.max(seen.length(), Math.toIntExact(load.events())))
                .filter(id -> seen.get(id) != (id < load.events() && new Event(id).kind() == kind))
                .limit(100))
        .as("Events that %s lacks, or should not have", table)
        .isEmpty();
  }

  void checkOrders() {
    Comparator<Order> byId = Comparator.comparing(Order::id);
    List<Order> stored =
        ApacheIceberg.rows(IcebergGenerics.read(table("orders"))).stream()
            .map(row -> new Order((Long) row.get(0), (String) row.get(1), (Long) row.get(2)))
            .sorted(byId)
            .toList();
    assertThat(stored).isEqualTo(load.orders().stream().sorted(byId).toList());
  }

  /** These are off for good once the changelog has dropped or repeated a change. */
  void checkTotals() {
    List<List<?>> totals = new ArrayList<>();
    load.orders().stream()
        .collect(Collectors.groupingBy(Order::country, Collectors.summarizingLong(Order::cents)))
        .forEach(
            (country, cents) -> totals.add(List.of(country, cents.getCount(), cents.getSum())));
    assertThat(ApacheIceberg.rows(IcebergGenerics.read(table("totals"))))
        .containsExactlyInAnyOrderElementsOf(totals);
  }

  /**
   * Each request has one result. A subtask takes the requests of a partition in their order, and
   * its cache only moves forward, so their results must come from ever later versions.
   */
  void checkLookups() {
    List<Long> ids = load.lookups();
    List<List<?>> results = lookupsFrom(0);
    assertThat(results.size()).as("the results of the lookups").isEqualTo(ids.size());
    int[] versions = new int[Load.PARTITIONS];
    for (int request = 0; request < ids.size(); request++) {
      long id = ids.get(request);
      List<?> result = results.get(request);
      assertThat(result.subList(0, 2)).isEqualTo(List.of((long) request, id));
      int partition = Load.partitionOf(id);
      versions[partition] =
          load.history(partition).versionWith(id, orderIn(result), versions[partition]);
    }
  }

  /** From this request on, the lookups have found the last state of their orders. */
  void checkLookupsAreCurrent(int firstRequest) {
    Map<Long, Order> last =
        load.orders().stream().collect(Collectors.toMap(Order::id, order -> order));
    assertThat(lookupsFrom(firstRequest))
        .isNotEmpty()
        .allSatisfy(result -> assertThat(orderIn(result)).isEqualTo(last.get(result.get(1))));
  }

  private List<List<?>> lookupsFrom(long firstRequest) {
    return ApacheIceberg.rows(
            IcebergGenerics.read(table("lookups"))
                .where(Expressions.greaterThanOrEqual("request", firstRequest)))
        .stream()
        .<List<?>>map(row -> row)
        .sorted(Comparator.comparing(result -> (Long) result.get(0)))
        .toList();
  }

  private static Order orderIn(List<?> lookup) {
    return lookup.get(2) == null
        ? null
        : new Order((Long) lookup.get(1), (String) lookup.get(2), (Long) lookup.get(3));
  }

  /** Returns the number of live data files. */
  long checkRetainedFiles() throws Exception {
    Set<String> stored;
    try (S3Client s3 = Minio.client()) {
      stored =
          s3.listObjectsV2Paginator(list -> list.bucket(Minio.BUCKET)).contents().stream()
              .map(S3Object::key)
              .map(key -> "s3://" + Minio.BUCKET + "/" + key)
              .collect(Collectors.toSet());
    }
    long live = 0;
    for (String name : TABLES) {
      Table table = table(name);
      for (Snapshot snapshot : table.snapshots()) {
        List<String> files = new ArrayList<>();
        try (CloseableIterable<FileScanTask> tasks =
            table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
          for (FileScanTask task : tasks) {
            files.add(task.file().location());
            task.deletes().forEach(deletes -> files.add(deletes.location()));
          }
        }
        assertThat(files).as("The files of %s in %s", snapshot, name).allMatch(stored::contains);
      }
      live += ApacheIceberg.files(table, Expressions.alwaysTrue()).size();
    }
    return live;
  }
}
