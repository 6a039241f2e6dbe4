package dev.firn.internal.maintenance.delta;

import static java.util.Objects.requireNonNullElse;

import dev.firn.internal.data.format.parquet.read.StoredTree;
import dev.firn.internal.table.partition.PartitionField;
import dev.firn.internal.table.partition.Transform;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.ReadFailure;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.Transfers;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Reads what data files store, and remembers it until {@link #forget}. */
final class FooterCache {
  /** Not the pool of transfers, for whose threads a read may itself wait. */
  private static final int THREADS = 8;

  /**
   * What the log needs to know of a file.
   *
   * @param sizeBytes its real size, since a manifest's may be stale and Delta's readers seek by it
   */
  record Footer(long sizeBytes, Set<ColumnCounts.Entry> columns) {}

  private final Map<String, Footer> known = new ConcurrentHashMap<>();

  /** Most files are alike, and share one set. */
  private final Map<Set<ColumnCounts.Entry>, Set<ColumnCounts.Entry>> distinct =
      new ConcurrentHashMap<>();

  private NameMapping mapping = NameMapping.NONE;

  /** In the order of the files. */
  List<Footer> of(Storage storage, NameMapping current, List<FileTask> files) throws IOException {
    if (!current.equals(mapping)) {
      forget();
      mapping = current;
    }
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      List<Future<Footer>> reads = new ArrayList<>();
      for (FileTask task : files) {
        Footer footer = known.get(task.file().location());
        reads.add(
            footer != null
                ? CompletableFuture.completedFuture(footer)
                : threads.submit(() -> read(storage, current, task)));
      }
      List<Footer> footers = new ArrayList<>();
      for (int i = 0; i < files.size(); i++) {
        footers.add(Transfers.await(reads.get(i)));
        known.put(files.get(i).file().location(), footers.get(i));
      }
      return footers;
    } finally {
      threads.shutdownNow();
    }
  }

  void forget() {
    known.clear();
    distinct.clear();
  }

  Footer read(Storage storage, NameMapping names, FileTask task) throws IOException {
    String location = task.file().location();
    Set<ColumnCounts.Entry> columns = new LinkedHashSet<>();
    try (InputFile file = storage.open(location)) {
      columns.add(ColumnCounts.ROW);
      addChildren(StoredTree.read(file), ColumnCounts.ROOT, names, columns);
      addPartitionColumns(task, columns);
      if (columns.contains(ColumnCounts.WITHOUT_IDS) && names.fields().isEmpty()) {
        throw new UnsupportedByDeltaException(
            location + " has no field ids, and the table lacks '" + NameMapping.PROPERTY + "'");
      }
      return new Footer(file.length(), distinct.computeIfAbsent(columns, same -> same));
    } catch (NoSuchFileException e) {
      throw e;
    } catch (IOException e) {
      throw ReadFailure.of(location, e);
    }
  }

  private static void addChildren(
      StoredTree group, int groupId, NameMapping names, Set<ColumnCounts.Entry> columns) {
    for (StoredTree child : group.children()) {
      NameMapping mapped = names.field(child.name());
      if (child.id() == null) {
        columns.add(ColumnCounts.WITHOUT_IDS);
      }
      int id =
          requireNonNullElse(
              child.id(), requireNonNullElse(mapped.fieldId(), ColumnCounts.UNKNOWN));
      columns.add(new ColumnCounts.Entry(groupId, id, child.name(), child.type()));
      addChildren(child, id, mapped, columns);
    }
  }

  /** Files adopted from Hive tables lack the columns that they are partitioned by. */
  private static void addPartitionColumns(FileTask task, Set<ColumnCounts.Entry> columns) {
    List<PartitionField> fields = task.spec().fields();
    for (int i = 0; i < fields.size(); i++) {
      int id = fields.get(i).sourceId();
      if (fields.get(i).transform().kind() == Transform.Kind.IDENTITY
          && task.file().partition().get(i) != null
          && columns.stream().noneMatch(column -> column.id() == id)) {
        columns.add(
            new ColumnCounts.Entry(ColumnCounts.UNKNOWN, id, "", ColumnCounts.IN_PARTITION));
      }
    }
  }
}
