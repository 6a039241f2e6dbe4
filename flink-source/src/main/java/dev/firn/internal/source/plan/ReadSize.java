package dev.firn.internal.source.plan;

import dev.firn.FirnException;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.ReadStart;
import dev.firn.internal.table.scan.FileListing;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.stream.Stream;

/** How much a read will find, as far as the table's metadata tells. */
public final class ReadSize {
  /** Past this many, planning twice costs more than a better estimate gains. */
  private static final int MAX_ESTIMATED_FILES = 50_000;

  /** At least as much as a bounded read will find. */
  public record Estimate(long rows, long bytes, long files) {}

  private final Storage storage;
  private final TableMetadata table;
  private final ReadRange range;

  public ReadSize(Storage storage, TableMetadata table, ReadRange range) {
    this.storage = storage;
    this.table = table;
    this.range = range;
  }

  /** Empty for a stream, and for very many files whose snapshot has no totals. */
  public Optional<Estimate> estimate(Schema schema, Expression filter) {
    if (range.streaming()) {
      return Optional.empty();
    }
    Optional<Estimate> totals =
        table.history().snapshot(range.endSnapshotId()).flatMap(ReadSize::totals);
    if (totals.isPresent()
        && filter == Expression.Constant.TRUE
        && start().kind() == ReadStart.Kind.CONTENTS) {
      return totals;
    }
    try {
      return sum(listing(schema, filter)).or(() -> totals);
    } catch (IOException e) {
      throw new FirnException("Cannot plan a read of " + table.location() + ": " + e, e);
    }
  }

  /** Empty if it takes more than the metadata to know. */
  public Optional<Long> exactRowCount(Schema schema) {
    if (range.streaming() || range.changelog()) {
      return Optional.empty();
    }
    try {
      return listing(schema, Expression.Constant.TRUE).exactRowCount();
    } catch (IOException e) {
      throw new FirnException("Cannot count the rows of " + table.location() + ": " + e, e);
    }
  }

  /** Empty if there are too many files. */
  private static Optional<Estimate> sum(FileListing files) throws IOException {
    LongSummaryStatistics rows = new LongSummaryStatistics();
    LongSummaryStatistics bytes = new LongSummaryStatistics();
    boolean sawAll =
        files.forEach(
            task -> {
              rows.accept(task.file().recordCount());
              bytes.accept(task.file().sizeBytes());
              return rows.getCount() < MAX_ESTIMATED_FILES;
            });
    return sawAll
        ? Optional.of(new Estimate(rows.getSum(), bytes.getSum(), rows.getCount()))
        : Optional.empty();
  }

  private static Optional<Estimate> totals(Snapshot snapshot) {
    List<Long> totals =
        Stream.of("total-records", "total-files-size", "total-data-files")
            .map(key -> snapshot.summary().getOrDefault(key, ""))
            .filter(text -> text.matches("\\d{1,18}"))
            .map(Long::valueOf)
            .toList();
    return totals.size() == 3
        ? Optional.of(new Estimate(totals.get(0), totals.get(1), totals.get(2)))
        : Optional.empty();
  }

  private ReadStart start() {
    return range.strategy().resolve(range.ancestry(table));
  }

  private FileListing listing(Schema schema, Expression filter) throws IOException {
    Scan scan = new Scan(storage, table, schema, filter);
    ReadStart start = start();
    List<Snapshot> snapshots = range.ancestry(table).snapshotsFrom(start);
    return start.kind() == ReadStart.Kind.CONTENTS
        ? scan.contents(snapshots.get(0))
        : scan.additions(range.appends(table, snapshots));
  }
}
