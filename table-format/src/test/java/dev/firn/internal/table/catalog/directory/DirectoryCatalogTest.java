package dev.firn.internal.table.catalog.directory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.table.HookedStorage;
import dev.firn.internal.table.TestTables;
import dev.firn.internal.table.catalog.Catalog;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.OutputFile;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DirectoryCatalogTest {
  private static final Map<String, String> SHORT_MEMORY =
      Map.of("write.metadata.previous-versions-max", "2");

  @TempDir Path path;

  private List<String> versions() throws IOException {
    try (Stream<Path> files = Files.list(path.resolve("metadata"))) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> !name.endsWith(".avro"))
          .sorted()
          .toList();
    }
  }

  /** Creates the table if it is missing, and appends once its standard input is closed. */
  public static final class Racer {
    private Racer() {}

    public static void main(String[] args) throws IOException {
      System.out.println("ready");
      System.in.readAllBytes();
      Table table =
          TestTables.create(
              Path.of(args[0]),
              Map.of(
                  "write.metadata.previous-versions-max",
                  "2",
                  "commit.retry.min-wait-ms",
                  "0",
                  "commit.retry.num-retries",
                  "10000"));
      for (int i = 0; i < 40; i++) {
        TestTables.append(table, args[1] + "-" + i);
      }
    }
  }

  @Tag("slow")
  @Test
  void racingProcessesNeverBothWin() throws Exception {
    List<Process> racers = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    try {
      for (String name : List.of("a", "b", "c")) {
        racers.add(
            new ProcessBuilder(
                    ProcessHandle.current().info().command().orElseThrow(),
                    "-XX:TieredStopAtLevel=1",
                    "-cp",
                    System.getProperty("java.class.path"),
                    Racer.class.getName(),
                    path.toString(),
                    name)
                .redirectErrorStream(true)
                .start());
        IntStream.range(0, 40).forEach(i -> expected.add(name + "-" + i));
      }
      for (Process racer : racers) {
        assertThat(racer.inputReader(UTF_8).readLine()).isEqualTo("ready");
      }
      for (Process racer : racers) {
        racer.getOutputStream().close();
      }
      for (Process racer : racers) {
        String output = racer.inputReader(UTF_8).lines().collect(Collectors.joining("\n"));
        assertThat(racer.waitFor()).as(output).isZero();
      }
    } finally {
      racers.forEach(Process::destroyForcibly);
    }

    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(TestTables.inIceberg(path).currentSnapshot().sequenceNumber()).isEqualTo(120);
  }

  /** The JVM's own record of fsync calls shows what would be on disk if the power failed. */
  @Test
  void everythingIsSyncedBeforeAVersionCanPointToIt(@TempDir Path scratch) throws IOException {
    Table table = TestTables.create(path, Map.of());
    Path data = path.resolve("data/day=1/a.parquet");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold();
      recording.start();
      try (OutputFile file = table.storage().create(data.toString())) {
        file.write(new byte[1], 0, 1);
        file.finish();
      }
      TestTables.append(table, "a");
      recording.dump(scratch.resolve("syncs.jfr"));
    }
    List<String> synced =
        RecordingFile.readAllEvents(scratch.resolve("syncs.jfr")).stream()
            .sorted(Comparator.comparing(RecordedEvent::getStartTime))
            .map(event -> Path.of(event.getString("path")))
            .filter(file -> file.startsWith(path))
            .map(
                file ->
                    path.relativize(file)
                        .toString()
                        .replaceAll("snap-.*", "LIST")
                        .replaceAll("/.*-m0.avro", "/MANIFEST")
                        .replaceAll("/\\..*tmp", "/VERSION"))
            .toList();

    assertThat(synced)
        .containsExactly(
            "data/day=1/a.parquet",
            "data/day=1",
            "data",
            "",
            "metadata/MANIFEST",
            "metadata",
            "",
            "metadata/LIST",
            "metadata",
            "",
            "metadata/VERSION",
            "metadata",
            "");
  }

  @Test
  void keepsOnlyTheNewestVersionsAndAHint() throws IOException {
    Table table = TestTables.create(path, SHORT_MEMORY);
    for (int i = 0; i < 6; i++) {
      TestTables.append(table, "f" + i);
    }
    assertThat(versions())
        .containsExactly(
            "v5.metadata.json", "v6.metadata.json", "v7.metadata.json", "version-hint.text");
    assertThat(path.resolve("metadata/version-hint.text")).hasContent("7");
  }

  @Test
  void aStalledWriterThatRecreatesADeletedVersionDoesNotBelieveIt() throws IOException {
    Table other = TestTables.create(path, SHORT_MEMORY);
    Table stalled =
        TestTables.open(
            path,
            new HookedStorage() {
              private boolean stalledOnce;

              @Override
              public boolean publish(String location, byte[] content) throws IOException {
                for (int i = 0; i < 6 && !stalledOnce; i++) {
                  TestTables.append(other, "other" + i);
                }
                stalledOnce = true;
                return super.publish(location, content);
              }
            });

    TestTables.append(stalled, "stalled");

    assertThat(TestTables.namesInIceberg(path)).hasSize(7).containsOnlyOnce("stalled");
    assertThat(versions()).doesNotContain("v2.metadata.json");
  }

  @Test
  void aStalledWriterDoesNotLeaveAHintToADeletedVersion() throws IOException {
    Table other = TestTables.create(path, SHORT_MEMORY);
    Table stalled =
        TestTables.open(
            path,
            new HookedStorage() {
              @Override
              public void replace(String location, byte[] content) throws IOException {
                while (other.refresh().history().lastSequenceNumber() < 7) {
                  TestTables.append(other, UUID.randomUUID().toString());
                }
                super.replace(location, content);
              }
            });

    TestTables.append(stalled, "stalled");

    assertThat(TestTables.namesInIceberg(path)).hasSize(7);
  }

  @Test
  void aStaleHintToTwoRecreatedVersionsIsNotBelieved() throws IOException {
    Table writer = TestTables.create(path, SHORT_MEMORY);
    TestTables.append(writer, "f0");
    TestTables.append(writer, "f1");
    Path second = path.resolve("metadata/v2.metadata.json");
    Path third = path.resolve("metadata/v3.metadata.json");
    ObjectNode stalledAtSecond = (ObjectNode) TableMetadataJson.parse(Files.readAllBytes(second));
    stalledAtSecond.put("last-updated-ms", stalledAtSecond.get("last-updated-ms").asLong() + 1);
    byte[] stalledAtThird = Files.readAllBytes(third);
    for (int i = 2; i < 8; i++) {
      TestTables.append(writer, "f" + i);
    }
    Files.writeString(second, stalledAtSecond.toString(), StandardOpenOption.CREATE_NEW);
    Files.write(third, stalledAtThird, StandardOpenOption.CREATE_NEW);
    Files.writeString(path.resolve("metadata/version-hint.text"), "2");

    TestTables.append(TestTables.open(path, new LocalStorage()), "late");

    assertThat(TestTables.namesInIceberg(path)).hasSize(9).contains("f7", "late");
  }

  @Test
  void aReaderThatRemembersADeletedVersionFindsTheNewest() throws IOException {
    Table reader = TestTables.create(path, SHORT_MEMORY);
    Table writer = TestTables.open(path, new LocalStorage());
    for (int i = 0; i < 6; i++) {
      TestTables.append(writer, "f" + i);
    }
    assertThat(reader.refresh().history().lastSequenceNumber()).isEqualTo(6);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "garbage", "1", "2", "5\r\n", "99"})
  void aWrongHintMisleadsNobody(String hint) throws IOException {
    Table table = TestTables.create(path, SHORT_MEMORY);
    byte[] first = Files.readAllBytes(path.resolve("metadata/v1.metadata.json"));
    for (int i = 0; i < 6; i++) {
      TestTables.append(table, "f" + i);
    }
    // What a stalled writer leaves if it dies before it notices.
    Files.write(path.resolve("metadata/v2.metadata.json"), first);
    Files.writeString(path.resolve("metadata/version-hint.text"), hint);

    assertThat(TestTables.open(path, new LocalStorage()).metadata().history().lastSequenceNumber())
        .isEqualTo(6);
  }

  @Test
  void takesTurnsWithApacheIcebergAndKeepsWhatItDoesNotUnderstand() throws IOException {
    Table table = TestTables.create(path, Map.of());
    TestTables.append(table, "firn1");
    org.apache.iceberg.Table iceberg = TestTables.inIceberg(path);
    iceberg.replaceSortOrder().desc("name").commit();
    iceberg
        .manageSnapshots()
        .createTag("kept", iceberg.currentSnapshot().snapshotId())
        .setMaxRefAgeMs("kept", 12345)
        .commit();
    iceberg.updateProperties().set("write.metadata.compression-codec", "gzip").commit();
    TestTables.append(table, "firn2");

    iceberg = TestTables.inIceberg(path);
    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrder("firn1", "firn2");
    assertThat(path.resolve("metadata/v6.gz.metadata.json")).exists();
    assertThat(iceberg.sortOrder().fields()).hasSize(1);
    assertThat(iceberg.refs().get("kept").maxRefAgeMs()).isEqualTo(12345);
    assertThat(path.resolve("metadata/.version-hint.text.crc")).doesNotExist();
  }

  @Test
  void aTableCreatedBetweenTwoListingsIsNotTakenForAForeignOne() throws IOException {
    for (int listing = 1; listing <= 3; listing++) {
      Path table = path.resolve("t" + listing);
      AtomicInteger untilCreated = new AtomicInteger(listing);
      Storage storage =
          new HookedStorage() {
            @Override
            public List<String> list(String directory) throws IOException {
              if (untilCreated.decrementAndGet() == 0) {
                TestTables.create(table, Map.of());
              }
              return super.list(directory);
            }
          };
      Catalog catalog = new DirectoryCatalog(storage, "file://" + path);
      catalog.load(TableName.of("t" + listing));
      assertThat(catalog.load(TableName.of("t" + listing))).isPresent();
    }
  }

  @Test
  void aReplacedTableIsNoticed() throws IOException {
    Table old = TestTables.create(path.resolve("t"), Map.of());
    Files.move(path.resolve("t"), path.resolve("dropped"));
    Table replacement = TestTables.create(path.resolve("t"), Map.of("comment", "new"));

    assertThatThrownBy(() -> TestTables.append(old, "a"))
        .hasMessageContaining("has been replaced by another");
    assertThat(replacement.refresh().history().snapshots()).isEmpty();
  }

  @Test
  void aMovedOrCopiedTableIsExplainedAndAMetadataFileIsReadOnly() throws IOException {
    TestTables.create(path.resolve("t"), Map.of());
    Files.move(path.resolve("t"), path.resolve("moved"));

    assertThatThrownBy(() -> TableAddress.of(path + "/moved").open())
        .hasMessageContaining("was copied or moved from");
    TestTables.create(path.resolve("t"), Map.of());
    assertThatThrownBy(() -> TableAddress.of(path + "/moved").open())
        .hasMessageContaining("was copied or moved from");
    Table copy = TestTables.open(path.resolve("moved"), new LocalStorage());
    assertThatThrownBy(() -> TestTables.append(copy, "a"))
        .hasMessageContaining("was copied or moved from");
    assertThatThrownBy(
            () ->
                TestTables.append(
                    TableAddress.of(path + "/t/metadata/v1.metadata.json").open(), "a"))
        .hasMessageContaining("read-only");
  }

  @Test
  void doesNotCreateATableOverOneThatAnotherCatalogManages() throws IOException {
    Files.writeString(
        Files.createDirectories(path.resolve("metadata")).resolve("00003-abc.metadata.json"), "{}");
    assertThatThrownBy(() -> TestTables.create(path, Map.of()))
        .hasMessageContaining("another kind of catalog");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{\"format-version\": 4}|Format version 4 is not supported",
        "{\"format-ver|Invalid JSON",
        "{\"format-version\": 2}|'schemas' is missing"
      })
  void badMetadataIsNamed(String content, String message) throws IOException {
    Files.writeString(
        Files.createDirectories(path.resolve("metadata")).resolve("v1.metadata.json"), content);
    assertThatThrownBy(() -> TableAddress.of(path.toString()).open())
        .hasMessageContainingAll("v1.metadata.json", message);
  }

  @Test
  void spellingsOfAPathAgreeAndWhatCannotBeReachedIsRefused() {
    assertThat(
            Stream.of("/a b/t", "file:/a b/t/", "file:///a b/x/../t", "file://localhost/a b/t")
                .map(Locations::normalize))
        .containsOnly("file:///a b/t");
    assertThatThrownBy(() -> Locations.normalize("~/t"))
        .hasMessageContaining("Write the path in full");
    assertThatThrownBy(() -> TestTables.create(path.resolve("a#b"), Map.of()))
        .hasMessageContaining("# and ?");
    assertThat(Locations.normalize("s3://bucket/t/")).isEqualTo("s3://bucket/t");
    assertThatThrownBy(() -> Locations.normalize("s3://bucket/a/../t"))
        .hasMessageContaining("no path segment may be empty, . or ..");
    assertThatThrownBy(() -> TableAddress.of("other://place/t").open())
        .hasMessageContaining("other://place/t");
    assertThatThrownBy(() -> Locations.normalize("file://relative/t"))
        .hasMessageContaining("file:///");
  }
}
