package dev.firn.internal.data.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SnapshotStamp;
import dev.firn.internal.table.progress.TombstoneFiles;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.IcebergDeletes;
import dev.firn.testing.IcebergValues;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Apache Iceberg writes the originals, and judges each copy at every snapshot. */
class TableCopyTest {
  private static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.required(2, "part", PrimitiveType.STRING));

  @TempDir Path directory;
  private Path old;
  private Path from;
  private Path to;
  private Table table;
  private long nextId;

  @BeforeEach
  void choosePlaces() {
    old = directory.resolve("old");
    from = old.resolve("t");
    to = directory.resolve("a longer path/t");
  }

  private void create(Map<String, String> properties) {
    table = ApacheIceberg.create(from, SCHEMA, Partitioning.parse("part", SCHEMA), properties);
  }

  private List<List<?>> nextRows() {
    nextId += 6;
    return LongStream.range(nextId - 6, nextId)
        .<List<?>>mapToObj(id -> List.of(id, id % 2 == 0 ? "even" : "odd"))
        .toList();
  }

  private void append() throws IOException {
    ApacheIceberg.append(table, nextRows());
  }

  private TableCopy.Result copy() throws IOException {
    return copy(from, to, new LocalStorage());
  }

  private static TableCopy.Result copy(Path source, Path destination, Storage storage)
      throws IOException {
    try (TableCopy copy =
        new TableCopy(
            TableAddress.of(source.toString()).open(), storage, "file://" + destination)) {
      return copy.run();
    }
  }

  private static List<FileScanTask> tasks(Table of, long snapshotId) throws IOException {
    List<FileScanTask> tasks = new ArrayList<>();
    try (CloseableIterable<FileScanTask> planned =
        of.newScan().useSnapshot(snapshotId).planFiles()) {
      planned.forEach(tasks::add);
    }
    return tasks;
  }

  /** All that a reader can tell of each snapshot, but for paths. */
  private static List<Object> everySnapshot(Table of) throws IOException {
    List<Object> seen = new ArrayList<>(List.of(of.uuid(), of.refs(), of.history(), of.specs()));
    for (Snapshot snapshot : of.snapshots()) {
      seen.add(
          Arrays.asList(
              snapshot.snapshotId(),
              snapshot.parentId(),
              snapshot.sequenceNumber(),
              snapshot.timestampMillis(),
              snapshot.firstRowId(),
              snapshot.summary()));
      seen.add(
          ApacheIceberg.rows(IcebergGenerics.read(of).useSnapshot(snapshot.snapshotId())).stream()
              .map(Object::toString)
              .sorted()
              .toList());
      seen.add(
          tasks(of, snapshot.snapshotId()).stream()
              .map(FileScanTask::file)
              .map(
                  file ->
                      Arrays.asList(
                              Locations.fileName(file.location()),
                              file.dataSequenceNumber(),
                              file.fileSequenceNumber(),
                              file.firstRowId())
                          .toString())
              .sorted()
              .toList());
    }
    return seen;
  }

  /** The original is out of reach meanwhile, so a path that was not rewritten fails. */
  private void assertCopyIsWhole() throws IOException {
    List<Object> expected = everySnapshot(ApacheIceberg.load(from));
    Path hidden = Files.move(old, directory.resolve("hidden"));
    Table copy = ApacheIceberg.load(to);
    assertThat(everySnapshot(copy)).isEqualTo(expected);
    for (Snapshot snapshot : copy.snapshots()) {
      for (ManifestFile manifest : snapshot.allManifests(copy.io())) {
        assertThat(Locations.toPath(manifest.path())).hasSize(manifest.length());
      }
      for (FileScanTask task : tasks(copy, snapshot.snapshotId())) {
        for (DeleteFile deletes : task.deletes()) {
          assertThat(Locations.toPath(deletes.location())).hasSize(deletes.fileSizeInBytes());
          if (deletes.contentOffset() != null) {
            try (PuffinReader puffin =
                Puffin.read(copy.io().newInputFile(deletes.location())).build()) {
              assertThat(puffin.fileMetadata().blobs())
                  .filteredOn(blob -> blob.offset() == deletes.contentOffset())
                  .map(blob -> blob.properties().get("referenced-data-file"))
                  .containsExactly(task.file().location());
            }
          }
        }
      }
    }
    dev.firn.internal.table.load.Table opened = TableAddress.of(to.toString()).open();
    opened.checkWritable();
    for (dev.firn.internal.table.manifest.DataFile file : Scan.currentFiles(opened)) {
      assertThat(opened.ownFiles().whyKept(file.location())).isEmpty();
    }
    Files.move(hidden, old);
  }

  /** Deletes a row of each file in one partition that has no vector yet. */
  private void deleteByPosition(Random random) throws IOException {
    String part = random.nextBoolean() ? "even" : "odd";
    Map<DataFile, List<Long>> positions = new HashMap<>();
    for (FileScanTask task : tasks(table, table.currentSnapshot().snapshotId())) {
      if (task.file().partition().get(0, Object.class).toString().equals(part)
          && (TableUtil.formatVersion(table) < 3 || task.deletes().isEmpty())) {
        positions.put(task.file(), List.of(random.nextLong(task.file().recordCount())));
      }
    }
    if (!positions.isEmpty()) {
      RowDelta delta =
          table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
      IcebergDeletes.byPosition(table, positions).forEach(delta::addDeletes);
      delta.commit();
    }
  }

  private void deleteByKey(long id) throws IOException {
    org.apache.iceberg.Schema key = table.schema().select("id");
    Record row =
        IcebergValues.toRecord(
            table.schema().asStruct(), List.of(id, id % 2 == 0 ? "even" : "odd"));
    table
        .newRowDelta()
        .addDeletes(
            IcebergDeletes.byEquality(
                table,
                table.spec(),
                ApacheIceberg.partition(table, row),
                key,
                List.of(IcebergValues.toRecord(key.asStruct(), List.of(id)))))
        .commit();
  }

  /** Files of one name, from directories outside the table. */
  private void appendOutside() throws IOException {
    for (DataFile file : ApacheIceberg.write(table, nextRows())) {
      Path outside = Files.createTempDirectory(old, "adopted").resolve("part-0." + file.format());
      Files.move(Locations.toPath(file.location()), outside);
      table
          .newFastAppend()
          .appendFile(
              DataFiles.builder(table.spec()).copy(file).withPath("file:" + outside).build())
          .commit();
    }
  }

  private void expireAllBut(int snapshots) {
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(snapshots).commit();
  }

  private static List<Path> files(Path below) throws IOException {
    try (Stream<Path> files = Files.walk(below)) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }

  @ParameterizedTest
  @CsvSource({"1,2,parquet", "2,2,avro", "3,3,parquet", "4,1,parquet", "5,2,orc"})
  @Tag("slow")
  void everySnapshotReadsTheSameAfterEachRun(long seed, int formatVersion, String format)
      throws IOException {
    Random random = new Random(seed);
    create(
        Map.of(
            "format-version",
            String.valueOf(formatVersion),
            "write.format.default",
            format,
            "commit.manifest.min-count-to-merge",
            "3",
            "write.data.path",
            "file:" + old.resolve("deletes")));
    append();
    if (formatVersion == 1) {
      assertThatThrownBy(this::copy).hasMessageContaining("Upgrade it to version 2");
      assertThat(to).doesNotExist();
      table.updateProperties().set("format-version", "2").commit();
    }
    deleteByPosition(random);
    table.manageSnapshots().createTag("first", table.currentSnapshot().snapshotId()).commit();
    appendOutside();
    deleteByPosition(random);
    deleteByKey(random.nextLong(nextId));
    table
        .newAppend()
        .appendFile(ApacheIceberg.write(table, nextRows()).get(0))
        .toBranch("audit")
        .commit();
    copy();
    assertCopyIsWhole();

    if (formatVersion == 1) {
      table.updateProperties().set("format-version", "3").commit();
    }
    append();
    deleteByPosition(random);
    List<DataFile> files = ApacheIceberg.files(from);
    table.newDelete().deleteFile(files.get(random.nextInt(files.size()))).commit();
    table.rewriteManifests().clusterBy(file -> 0).commit();
    table.manageSnapshots().removeBranch("audit").commit();
    expireAllBut(3);
    copy();
    assertCopyIsWhole();
    assertThat(ApacheIceberg.load(to).properties()).doesNotContainKey("write.data.path");
  }

  @Test
  void catchingUpCopiesOnlyWhatIsNewAndDeletesWhatHasExpired() throws IOException {
    create(Map.of());
    copy();
    append();
    Path statistics = Files.writeString(from.resolve("metadata/1.stats"), "PFA1");
    table
        .updateStatistics()
        .setStatistics(
            new GenericStatisticsFile(
                table.currentSnapshot().snapshotId(), "file:" + statistics, 4, 0, List.of()))
        .commit();
    assertThat(copy().copy().statisticsFiles())
        .containsExactly("file://" + to + "/metadata/1.stats");
    List<Path> original = files(old);
    List<Path> copied = files(to);

    assertThat(copy().newSnapshots()).isZero();
    assertThat(files(to)).isEqualTo(copied);
    assertThat(files(old)).isEqualTo(original);

    table.newDelete().deleteFromRowFilter(Expressions.equal("part", "odd")).commit();
    append();
    expireAllBut(1);
    List<String> created = new CopyOnWriteArrayList<>();
    assertThat(copy(from, to, before("create", created::add)).newSnapshots()).isEqualTo(1);

    assertThat(created).hasSize(2);
    assertThat(namesOfContent(to)).isEqualTo(namesOfContent(from));
    assertCopyIsWhole();
  }

  @Test
  void tombstonesMoveWithTheTableAndGoWhenTheyAreReplaced() throws IOException {
    create(Map.of());
    append();
    for (String name : List.of("first.parquet", "merged.parquet")) {
      Files.writeString(from.resolve("data/" + name), name);
      TombstoneFiles listed =
          new TombstoneFiles(
              new SnapshotStamp(table.currentSnapshot().snapshotId(), 1, 0),
              Set.of(1),
              List.of(new TombstoneFiles.Entry(name, 1, name.length(), Long.MAX_VALUE)));
      TableAddress.of(from.toString())
          .open()
          .commit(new Commit(List.of(), List.of(listed.toUpdate("main"))));

      assertThat(TombstoneFiles.inUse(copy().copy(), 0))
          .map(file -> Files.readString(Locations.toPath(file)))
          .containsExactly(name);
    }
    assertThat(to.resolve("data/first.parquet")).doesNotExist();
  }

  private static List<String> namesOfContent(Path of) throws IOException {
    return files(of).stream()
        .map(file -> of.relativize(file).toString())
        .filter(name -> name.matches(".*\\.(parquet|avro|stats)"))
        .toList();
  }

  private interface Hook {
    void run(String location) throws IOException;
  }

  /** Local storage that runs a hook before each call of one of its methods. */
  private static Storage before(String method, Hook hook) {
    Storage local = new LocalStorage();
    return (Storage)
        Proxy.newProxyInstance(
            Storage.class.getClassLoader(),
            new Class<?>[] {Storage.class},
            (proxy, called, arguments) -> {
              if (called.getName().equals(method)) {
                hook.run((String) arguments[0]);
              }
              if (called.getName().equals("write") && arguments[1] instanceof InputFile) {
                // So that the copy of a file reaches the hook for create.
                return InvocationHandler.invokeDefault(proxy, called, arguments);
              }
              try {
                return called.invoke(local, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }

  @Test
  void anInterruptedRunShowsNothingAndTheNextMendsItsPartialFile() throws IOException {
    create(Map.of());
    append();
    deleteByPosition(new Random(1));
    AtomicBoolean killed = new AtomicBoolean();
    Storage failing =
        before(
            "create",
            location -> {
              if (!killed.getAndSet(true)) {
                new LocalStorage().write(location, new byte[] {'P'});
                throw new IOException("No space left on device");
              }
            });

    assertThatThrownBy(() -> copy(from, to, failing)).hasMessageContaining("No space");
    assertThat(TableAddress.of(to.toString()).find()).isEmpty();
    ApacheIceberg.create(directory.resolve("other"), SCHEMA, PartitionSpec.UNPARTITIONED, Map.of());
    assertThatThrownBy(() -> copy(directory.resolve("other"), to, new LocalStorage()))
        .hasMessageContaining("not empty");

    copy();
    assertCopyIsWhole();
  }

  @Test
  void expiryDuringARunLeadsToTheNewerVersionAndALostFileFailsIt() throws IOException {
    create(Map.of());
    append();
    AtomicBoolean expired = new AtomicBoolean();
    Storage overtaken =
        before(
            "stat",
            location -> {
              synchronized (expired) {
                if (location.endsWith(".parquet") && !expired.getAndSet(true)) {
                  table.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
                  append();
                  expireAllBut(1);
                }
              }
            });

    copy(from, to, overtaken);
    assertCopyIsWhole();

    List<Long> before = ApacheIceberg.ids(to);
    DataFile lost = ApacheIceberg.write(table, nextRows()).get(0);
    table.newAppend().appendFile(lost).commit();
    Files.delete(Locations.toPath(lost.location()));
    assertThatThrownBy(this::copy)
        .hasMessageContainingAll(Locations.fileName(lost.location()), "does not exist");
    assertThat(ApacheIceberg.ids(to)).containsExactlyInAnyOrderElementsOf(before);
  }

  @Test
  void aCopyThatHasBeenWrittenIsNeverReplaced() throws IOException {
    create(Map.of());
    append();
    copy();
    append();
    AtomicBoolean raced = new AtomicBoolean();
    Storage racing =
        before(
            "publish",
            location -> {
              if (location.endsWith(".metadata.json") && !raced.getAndSet(true)) {
                ApacheIceberg.append(ApacheIceberg.load(to), List.of(List.of(-1L, "odd")));
              }
            });

    assertThatThrownBy(() -> copy(from, to, racing)).hasMessageContaining("during this run");
    assertThatThrownBy(this::copy).hasMessageContaining("has been changed");

    assertThat(ApacheIceberg.ids(to)).hasSize(7).contains(-1L);
  }

  @Test
  void refusesEveryPlaceWhereItCouldDoHarm() throws IOException {
    create(Map.of("write.data.path", "file:" + old.resolve("files")));
    append();
    copy();
    Path third = directory.resolve("third");
    copy(to, third, new LocalStorage());
    Path link = Files.createSymbolicLink(directory.resolve("link"), from);
    Path notes =
        Files.createFile(Files.createDirectory(directory.resolve("full")).resolve("notes"));
    List<Path> before = files(directory);

    Map.of(
            List.of(from, from), "overlaps",
            List.of(from, link.resolve("data/copy")), "overlaps",
            List.of(from, old.resolve("files/copy")), "overlaps",
            List.of(from, notes.getParent()), "not empty",
            List.of(to, from), "was not made by copying",
            List.of(from, third), "was not made by copying",
            List.of(from.resolve("metadata/v1.metadata.json"), to), "newer version")
        .forEach(
            (places, reason) ->
                assertThatThrownBy(() -> copy(places.get(0), places.get(1), new LocalStorage()))
                    .hasMessageContaining(reason));

    assertThat(files(directory)).isEqualTo(before);
    Files.createFile(to.resolve("metadata/00001-abc.metadata.json"));
    assertThatThrownBy(this::copy).hasMessageContaining("registered in a catalog");
  }

  @Test
  void noPathLeadsOutOfTheDestinationAndNoTwoMeet() {
    Relocation relocation = new Relocation("s3://old/t/", "s3://new/t");

    assertThat(relocation.dataFile("s3://old/t/data/a=1/f")).isEqualTo("s3://new/t/data/a=1/f");
    assertThat(
            Stream.of(
                    "s3://old/t/data/f",
                    "s3a://old/t/data/f",
                    "s3://old/t/data//f",
                    "s3://old/t/data/../../u/f",
                    "s3://old/t2/data/f")
                .map(relocation::dataFile))
        .doesNotHaveDuplicates()
        .allMatch(path -> path.matches("s3://new/t/data/(from-[-\\w]+/)?f"));
  }

  @Test
  void aRollbackThatOnlyOldMetadataFilesShowIsStillKnownInTheCopy() throws IOException {
    create(Map.of());
    append();
    long kept = table.currentSnapshot().snapshotId();
    append();
    Snapshot undone = table.currentSnapshot();
    SnapshotStamp stamp =
        new SnapshotStamp(undone.snapshotId(), undone.sequenceNumber(), undone.timestampMillis());
    table
        .updateProperties()
        .set(Rollbacks.OFFSETS_PREFIX + "job", stamp.toJson().toString())
        .commit();
    table.manageSnapshots().rollbackTo(kept).commit();
    append();
    append();
    expireAllBut(1);
    assertThat(
            Rollbacks.isRolledBack(
                TableAddress.of(from.toString()).open().metadata(), stamp, "main"))
        .isFalse();

    assertThat(Rollbacks.isRolledBack(copy().copy(), stamp, "main")).isTrue();
  }
}
