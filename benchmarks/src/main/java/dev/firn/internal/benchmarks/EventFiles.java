package dev.firn.internal.benchmarks;

import dev.firn.internal.table.manifest.ColumnMetrics;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.jspecify.annotations.Nullable;

/**
 * Seeded descriptions of the files that the events workload would fill, partitioned by hour. The
 * files do not exist. Every statistic varies as it would there, or manifests would compress too
 * well.
 */
final class EventFiles {
  private static final long START_MICROS = Micros.of(Instant.parse("2026-01-01T00:00:00Z"));
  private static final long MICROS_PER_ROW = Micros.PER_HOUR / 2_000_000;
  private static final DateTimeFormatter HOUR =
      DateTimeFormatter.ofPattern("yyyy-MM-dd-HH", Locale.ROOT).withZone(ZoneOffset.UTC);

  private final SplittableRandom random = new SplittableRandom(42);
  private long nextId;
  private long rows;

  List<DataFile> next(int count) {
    return Stream.generate(this::next).limit(count).toList();
  }

  private DataFile next() {
    rows = random.nextLong(2_000, 4_000);
    long micros = START_MICROS + nextId * MICROS_PER_ROW;
    Map<Integer, ColumnMetrics> metrics = metrics(micros);
    nextId += rows;
    return new DataFile(
        "s3://lake/web/events/data/event_time_hour="
            + HOUR.format(Instant.ofEpochMilli(micros / 1_000))
            + "/"
            + new UUID(random.nextLong(), random.nextLong())
            + ".parquet",
        DataFile.PARQUET,
        0,
        Partition.of((int) (micros / Micros.PER_HOUR)),
        rows,
        rows * 40 + random.nextLong(rows),
        metrics,
        List.of(4L),
        0,
        null);
  }

  private Map<Integer, ColumnMetrics> metrics(long micros) {
    PrimitiveType text = PrimitiveType.STRING;
    long lastMicros = micros + rows * MICROS_PER_ROW + random.nextLong(5 * Micros.PER_SECOND);
    List<ColumnMetrics> columns =
        List.of(
            column(PrimitiveType.LONG, 1.1, nextId, nextId + rows - 1),
            column(PrimitiveType.LONG, 3.4, micros + random.nextLong(200_000), lastMicros),
            column(PrimitiveType.LONG, 5.5, gap(1L << 48), (1L << 48) - gap(1L << 48)),
            column(text, 0.4, "add_to_cart", "view"),
            column(text, 0.7, "AK", "HN"),
            column(text, 7, hex(gap(Long.MAX_VALUE)), hex(~gap(Long.MAX_VALUE))),
            column(text, 10, "https://www.exam", "https://www.exan"),
            column(PrimitiveType.DOUBLE, 7.5, gap(1L << 60) / 0x1p60, 1 - gap(1L << 60) / 0x1p60),
            column(PrimitiveType.INT, 1.9, (int) gap(2_000), longestDuration()),
            column(PrimitiveType.BOOLEAN, 0.14, false, true),
            column(
                PrimitiveType.decimal(12, 2),
                2.6,
                BigDecimal.valueOf(gap(100_000), 2),
                BigDecimal.valueOf(99_999 - gap(100_000), 2)),
            column(text, 0.7, "campaign_0", "campaign_9" + random.nextInt(5, 10)));
    Map<Integer, ColumnMetrics> byId = new HashMap<>();
    columns.forEach(column -> byId.put(byId.size() + 1, column));
    ColumnMetrics campaign = columns.get(columns.size() - 1);
    byId.put(
        columns.size(),
        new ColumnMetrics(
            campaign.sizeBytes(),
            rows,
            (long) (rows * random.nextGaussian(0.7, 0.01)),
            null,
            campaign.lowerBound(),
            campaign.upperBound()));
    return byId;
  }

  private ColumnMetrics column(PrimitiveType type, double bytesPerRow, Object min, Object max) {
    return new ColumnMetrics(
        (long) (rows * bytesPerRow * random.nextGaussian(1, 0.02)),
        rows,
        0L,
        type.isFloatingPoint() ? Long.valueOf(0) : null,
        Values.toBytes(type, min),
        Values.toBytes(type, max));
  }

  /** How far the extreme of a file's uniform values stays from the end of their range. */
  private long gap(long range) {
    return (long) (random.nextExponential() * range / rows);
  }

  /** The greatest of a file's exponential values. */
  private int longestDuration() {
    return (int) (2_000 * Math.log(rows / random.nextExponential()));
  }

  private static String hex(long bits) {
    return HexFormat.of().toHexDigits(bits);
  }

  static org.apache.iceberg.DataFile forIceberg(DataFile file, PartitionSpec spec) {
    org.apache.iceberg.PartitionData partition =
        new org.apache.iceberg.PartitionData(spec.partitionType());
    partition.set(0, file.partition().get(0));
    return DataFiles.builder(spec)
        .withPath(file.location())
        .withFormat(FileFormat.PARQUET)
        .withPartition(partition)
        .withFileSizeInBytes(file.sizeBytes())
        .withSplitOffsets(file.splitOffsets())
        .withMetrics(
            new Metrics(
                file.recordCount(),
                byId(file, ColumnMetrics::sizeBytes),
                byId(file, ColumnMetrics::valueCount),
                byId(file, ColumnMetrics::nullCount),
                byId(file, ColumnMetrics::nanCount),
                byId(file, column -> buffer(column.lowerBound())),
                byId(file, column -> buffer(column.upperBound()))))
        .build();
  }

  private static @Nullable ByteBuffer buffer(@Nullable Bytes bytes) {
    return bytes == null ? null : ByteBuffer.wrap(bytes.toArray());
  }

  private static <V> Map<Integer, V> byId(
      DataFile file, Function<ColumnMetrics, @Nullable V> metric) {
    Map<Integer, V> known = new HashMap<>();
    file.metrics()
        .forEach((id, column) -> known.computeIfAbsent(id, unused -> metric.apply(column)));
    return known;
  }
}
