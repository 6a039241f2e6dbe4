package dev.firn.internal.data.statement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.delete.DeleteFilter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.delete.VectorFile;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.data.format.parquet.write.ParquetSettings;
import dev.firn.internal.data.format.parquet.write.ParquetWriter;
import dev.firn.internal.data.format.parquet.write.WriteContext;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.LongVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionPaths;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes all the deleted positions of data files: in format v2 as a position delete file for each,
 * and from v3 on as deletion vectors in one Puffin file.
 */
public final class DeleteWriter implements Closeable {
  private static final Schema POSITION_DELETES = Schema.of(DeleteFile.PATH, DeleteFile.POSITION);
  // In the place of an owner in file names.
  private static final String STATED = "deletes";
  private static final String CONVERTED = "converted";

  /**
   * What was written.
   *
   * @param emptied the data files that have no row left, and so got none
   */
  public record Result(List<DeleteFile> files, Set<String> emptied) {
    public static final Result NONE = new Result(List.of(), Set.of());
  }

  private final Storage storage;
  private final TableMetadata table;
  private final String owner;
  private final WriteContext context;
  private final List<DeleteFile> files = new ArrayList<>();
  private @Nullable VectorFile vectors;

  private DeleteWriter(Storage storage, TableMetadata table, String owner) {
    this.owner = owner;
    this.storage = storage;
    this.table = table;
    // Readers find the data file in the bounds of the path, which must be whole.
    context =
        new WriteContext(
            POSITION_DELETES,
            ParquetSettings.of(table.properties()),
            new TableProperties(Map.of("write.metadata.metrics.default", "full")));
  }

  /** Whether a file has only what equality deletes had deleted before. */
  public static boolean isConverted(DeleteFile deletes) {
    return DataFileNames.originOf(deletes.file().location())
        .filter(origin -> origin.ownerId().equals(CONVERTED))
        .isPresent();
  }

  /** The positions are added to those that the tasks' own position deletes have. */
  public static Result write(
      Storage storage,
      TableMetadata table,
      Collection<FileTask> tasks,
      Map<String, Positions> positions,
      boolean converted)
      throws IOException {
    DeleteFilter earlier =
        new DeleteFilter(new DataFileReaders(storage, NameMapping.NONE), table.layout(), 0);
    Set<String> emptied = new HashSet<>();
    try (DeleteWriter writer = new DeleteWriter(storage, table, converted ? CONVERTED : STATED)) {
      for (FileTask task : tasks) {
        Positions all = earlier.deleted(task.byPositionAlone(), Slice.WHOLE);
        all.addAll(requireNonNull(positions.get(task.file().location())));
        if (all.count() == task.file().recordCount()) {
          emptied.add(task.file().location());
        } else if (table.formatVersion() < 3) {
          writer.writePositions(task, all);
        } else {
          writer.vectors().add(task.file(), all);
        }
      }
      return new Result(writer.vectors == null ? writer.files : writer.vectors.finish(), emptied);
    }
  }

  @Override
  public void close() throws IOException {
    context.close();
    if (vectors != null) {
      vectors.close();
    }
  }

  private VectorFile vectors() throws IOException {
    if (vectors == null) {
      vectors =
          new VectorFile(
              storage.create(
                  location(
                      PartitionSpec.UNPARTITIONED,
                      Partition.of(),
                      DataFileNames.nextPuffin(table.uuid(), owner))));
    }
    return vectors;
  }

  private void writePositions(FileTask task, Positions positions) throws IOException {
    DataFile data = task.file();
    byte[] path = data.location().getBytes(UTF_8);
    StructVector batch = new StructVector(POSITION_DELETES.fields());
    try (ParquetWriter writer =
        new ParquetWriter(
            context,
            () ->
                storage.create(
                    location(
                        task.spec(),
                        data.partition(),
                        DataFileNames.next(table.uuid(), owner, 0))))) {
      for (long position = positions.next(0);
          position != Long.MAX_VALUE;
          position = positions.next(position + 1)) {
        ((BytesVector) batch.child(0)).append(path);
        ((LongVector) batch.child(1)).append(position);
        batch.endRows(1);
        if (batch.size() == context.settings().pageRows()) {
          writer.write(batch);
          batch.clear();
        }
      }
      writer.write(batch);
      files.add(
          new DeleteFile(
              writer.finish(data.specId(), data.partition()).sortedBy(null),
              0,
              List.of(),
              data.location(),
              null));
    }
  }

  private String location(PartitionSpec spec, Partition partition, String name) {
    return new PartitionPaths(
            new WriteTarget(table.schema(), spec, table.dataLocation(), table.properties()))
        .location(partition, name);
  }
}
