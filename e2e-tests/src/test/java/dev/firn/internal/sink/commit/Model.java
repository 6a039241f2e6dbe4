package dev.firn.internal.sink.commit;

import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestLists;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.progress.SinkRegistry;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.storage.Locations;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What must be true of the table after every step. Each job's rows in it are numbered from zero.
 */
abstract class Model {
  static final WriteResources RESOURCES =
      new WriteResources(() -> 64 << 20, Path.of(System.getProperty("java.io.tmpdir")), 1 << 20);

  /** Consecutive rows of one job. */
  record Rows(Expectation job, int from, int to) {
    /** A counter of this name goes with their files, and so into the summary of their snapshot. */
    String label() {
      return "rows " + from + " " + to;
    }

    /** Those whose labels are among these keys, in their order. */
    static List<Rows> labelledBy(Set<String> keys, Expectation job) {
      return keys.stream()
          .filter(key -> key.startsWith("rows "))
          .map(key -> key.split(" ", -1))
          .map(words -> new Rows(job, Integer.parseInt(words[1]), Integer.parseInt(words[2])))
          .sorted(Comparator.comparingInt(Rows::from))
          .toList();
    }
  }

  /** What is known of one job's rows in the table, without asking its committer. */
  static final class Expectation {
    final Model model;
    final String name;
    final String branch;

    /** For each of its rows, the number of that record in the {@link JobInput}. */
    final List<Integer> records;

    /** How many rows the table may hold: as many as some completed checkpoint covers. */
    final Set<Integer> checkpointed = new HashSet<>(Set.of(0));

    /** The table has held this many, or a committer has said so. */
    int committed;

    /** From then on it may be refused, and repeat or lack rows. */
    boolean wasRolledBack;

    Expectation(Model model, String name, String branch, List<Integer> records) {
      this.model = model;
      this.name = name;
      this.branch = branch;
      this.records = records;
    }

    /** How many of the job's records before this position are for the table. */
    int rowsBefore(long position) {
      return (int) records.stream().filter(record -> record < position).count();
    }

    /** A committer has reported this many rows committed. */
    void acknowledge(int rows) {
      require(
          committed >= rows,
          "Lost rows: %s has %d of the %d acknowledged in %s"
              .formatted(name, committed, rows, model.name));
    }
  }

  /** As database.table. */
  final String name;

  final MemoryStorage store;
  final List<Expectation> jobs = new ArrayList<>();

  private final String versionPrefix;
  private final Map<String, List<ManifestFile>> manifestsByList = new HashMap<>();
  private final Map<String, List<ManifestEntry>> filesByManifest = new HashMap<>();

  /** Every owner of files that has been registered in any version. */
  final Set<String> owners = new HashSet<>();

  private String nextMetadataFile;
  private int checkedDeletes;
  private long version;
  private TableMetadata table;
  private Set<String> reachable = Set.of();

  Model(MemoryStorage store, String location) {
    this.store = store;
    name = "db." + Locations.fileName(location);
    versionPrefix = location + "/metadata/v";
    nextMetadataFile = versionPrefix + "1.metadata.json";
  }

  Expectation expect(String job, String branch, List<Integer> records) {
    jobs.add(new Expectation(this, job, branch, records));
    return jobs.get(jobs.size() - 1);
  }

  abstract Layout layout();

  abstract Map<String, String> properties();

  /** Puts a job's files into the store. */
  abstract WrittenFiles write(Rows rows, String ownerId, long checkpointId) throws IOException;

  /** Data files alone, whether or not the table has a key. */
  WrittenFiles writePlain(List<List<?>> rows, String ownerId, long checkpointId)
      throws IOException {
    StructType columns = table.schema().struct();
    StructVector batch = new StructVector(columns.fields());
    rows.forEach(row -> BoxedValues.append(batch, columns, row));
    try (PartitionedWriter writer =
        new PartitionedWriter(
            store,
            WriteTarget.of(table, Map.of()),
            () -> DataFileNames.next(table.uuid(), ownerId, checkpointId),
            RESOURCES)) {
      writer.write(batch);
      return new WrittenFiles(writer.flush(), List.of());
    }
  }

  /** Judges the rows of a version, which directly follows the one before. */
  abstract void checkVersion() throws IOException;

  TableMetadata table() {
    return table;
  }

  String metadataFile() {
    return versionPrefix + version + ".metadata.json";
  }

  List<ManifestEntry> entries(String branch) {
    return table.history().head(branch).stream()
        .flatMap(head -> manifestsByList.get(head.manifestList()).stream())
        .flatMap(manifest -> filesByManifest.get(manifest.location()).stream())
        .toList();
  }

  void check() throws IOException {
    if (store.exists(nextMetadataFile)) {
      version++;
      nextMetadataFile = versionPrefix + (version + 1) + ".metadata.json";
      table = TableMetadataJson.read(store, metadataFile());
      SinkRegistry.list(table).forEach(sink -> owners.add(sink.ownerId()));
      reachable = reachableFiles();
      checkVersion();
    }
    for (String deleted : store.deletedSince(checkedDeletes)) {
      checkedDeletes++;
      require(!deleted.equals(metadataFile()), "The newest version is gone");
      if (reachable.contains(deleted)) {
        requireFile(deleted);
      }
    }
  }

  private Set<String> reachableFiles() throws IOException {
    Set<String> found = new HashSet<>();
    for (Snapshot snapshot : table.history().snapshots().values()) {
      found.add(requireFile(snapshot.manifestList()));
      if (!manifestsByList.containsKey(snapshot.manifestList())) {
        manifestsByList.put(snapshot.manifestList(), ManifestLists.read(store, snapshot));
      }
      for (ManifestFile manifest : manifestsByList.get(snapshot.manifestList())) {
        found.add(requireFile(manifest.location()));
        if (!filesByManifest.containsKey(manifest.location())) {
          List<ManifestEntry> files = new ArrayList<>();
          ManifestReader.forEachLive(store, table.layout(), List.of(manifest), files::add);
          filesByManifest.put(manifest.location(), files);
        }
        filesByManifest
            .get(manifest.location())
            .forEach(entry -> found.add(requireFile(entry.file().location())));
      }
    }
    return found;
  }

  private String requireFile(String location) {
    if (!store.exists(location)) {
      throw new AssertionError("A retained snapshot needs a deleted file: " + location);
    }
    return location;
  }

  static void require(boolean condition, String violation) {
    if (!condition) {
      throw new AssertionError(violation);
    }
  }
}
