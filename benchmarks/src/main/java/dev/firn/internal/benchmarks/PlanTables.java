package dev.firn.internal.benchmarks;

import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.SnapshotRef;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Table;

/** Two tables of the same files, one written by each library. Each snapshot adds a tenth. */
final class PlanTables {
  static final int SNAPSHOTS = 10;

  private PlanTables() {}

  static Path of(Path directory, Connector writer) {
    return directory.resolve(writer.name());
  }

  static void fill(Path directory, int files) throws IOException {
    Table forFirn = Events.SHAPE.createTable(of(directory, Connector.FIRN));
    dev.firn.internal.table.load.Table firn = TableAddress.of(forFirn.location()).open();
    Table iceberg = Events.SHAPE.createTable(of(directory, Connector.ICEBERG));
    EventFiles events = new EventFiles();
    for (int snapshot = 1; snapshot <= SNAPSHOTS; snapshot++) {
      List<DataFile> added = events.next(files / SNAPSHOTS);
      CommitLoop.commit(
          firn,
          attempt -> attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(added), Map.of()));
      AppendFiles append = iceberg.newFastAppend();
      added.forEach(file -> append.appendFile(EventFiles.forIceberg(file, iceberg.spec())));
      append.commit();
      System.err.println(snapshot * added.size() + " files");
    }
  }
}
