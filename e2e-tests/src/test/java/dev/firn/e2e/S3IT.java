package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.internal.cli.Firn;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.OutputFile;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.resolve.AnyStorage;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.LocationProviders;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.s3.S3Client;

/** MinIO, behind a gateway that counts requests and loses some. */
@Tag("e2e")
class S3IT {
  @TempDir Path directory;
  private Gateway gateway;
  private Lake lake;
  private Storage storage;
  private final String place = Minio.newDirectory();

  @BeforeEach
  void start() throws Exception {
    gateway = new Gateway(Minio.endpoint());
    lake =
        Lake.of(
            Minio.options(gateway.uri),
            "warehouse",
            place,
            "s3.multipart.part-size-bytes",
            String.valueOf(5 << 20),
            "s3.staging-dir",
            directory.toString());
    storage = AnyStorage.with(lake.options());
  }

  @AfterEach
  void stop() {
    gateway.close();
  }

  private static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  private void loseTheReplyTo(String regex) {
    gateway.once(
        request -> request.toString().matches(regex),
        request -> {
          gateway.forward(request);
          return Gateway.Answer.LOST;
        });
  }

  private byte[] accordingToTheSdk(String location) throws Exception {
    try (S3Client client = Minio.client()) {
      return client
          .getObjectAsBytes(
              get -> get.bucket(Minio.BUCKET).key(location.substring(location.indexOf('/', 5) + 1)))
          .asByteArray();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 200_000, 5 << 20, (5 << 20) + 1, 17 << 20})
  void aFileOfAnySizeSurvivesThrottlingAndLostReplies(int length) throws Exception {
    byte[] content = noise(length);
    gateway.once(
        request -> request.method.equals("PUT"),
        request -> Gateway.Answer.of(503, "<Error><Code>SlowDown</Code></Error>"));
    loseTheReplyTo("PUT .*partNumber=2.*");
    loseTheReplyTo("POST .*uploadId=.*");

    try (OutputFile file = storage.create(place + "/file")) {
      for (int done = 0; done < length; done += 700_001) {
        file.write(content, done, Math.min(700_001, length - done));
      }
      if (length > 15 << 20) {
        assertThat(gateway.count("PUT .*partNumber.*"))
            .as("parts go while the file is written")
            .isPositive();
      }
      assertThat(storage.stat(place + "/file")).isEmpty();
      file.finish();
    }

    assertThat(accordingToTheSdk(place + "/file")).isEqualTo(content);
    assertThat(gateway.count("POST .*\\?uploads.*")).isEqualTo(length > 5 << 20 ? 1 : 0);
    try (InputFile file = storage.open(place + "/file")) {
      assertThat(file.readRange(0, file.length())).isEqualTo(content);
    }
  }

  @Test
  void aFileThatIsNotFinishedLeavesNothing() throws Exception {
    try (OutputFile file = storage.create(place + "/file")) {
      file.write(noise(11 << 20), 0, 11 << 20);
    }

    try (S3Client client = Minio.client()) {
      await()
          .until(
              () ->
                  gateway.count("DELETE .*uploadId.*") == 1
                      && client
                          .listMultipartUploads(
                              list ->
                                  list.bucket(Minio.BUCKET)
                                      .prefix(
                                          place.substring(place.lastIndexOf('/') + 1) + "/file"))
                          .uploads()
                          .isEmpty());
    }
    assertThat(storage.list(place)).isEmpty();
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void theSmallFilesOfACheckpointAreUploadedSideBySide() throws Exception {
    Table table = lake.create("db.t");
    CountDownLatch together = new CountDownLatch(10);
    gateway.handler =
        request -> {
          together.countDown();
          assertThat(together.await(30, TimeUnit.SECONDS)).isTrue();
          return gateway.forward(request);
        };

    List<DataFile> files =
        Lake.write(table.storage(), table.metadata(), LongStream.range(0, 50), String::valueOf);

    assertThat(files)
        .hasSize(50)
        .allSatisfy(
            file ->
                assertThat(storage.stat(file.location()).orElseThrow().length())
                    .isEqualTo(file.sizeBytes()));
  }

  @Test
  void anUploadThatFailsInTheBackgroundFailsTheFlush() throws Exception {
    Table table = lake.create("db.t");
    gateway.once(
        request -> request.target.contains("part%3D7/") || request.target.contains("part=7/"),
        request -> Gateway.Answer.of(403, "<Error><Code>AccessDenied</Code></Error>"));

    assertThatThrownBy(
            () ->
                Lake.write(
                    table.storage(), table.metadata(), LongStream.range(0, 10), String::valueOf))
        .isInstanceOf(AccessDeniedException.class)
        .hasMessageContaining("part=7");
  }

  @Test
  void rangesThatLieCloseTogetherTakeOneRequestEvenIfItBreaks() throws Exception {
    byte[] content = noise(12 << 20);
    storage.replace(place + "/file", content);
    List<InputFile.Range> ranges =
        IntStream.of(5_000, 0, 900_000, 8 << 20, (12 << 20) - 1_000)
            .mapToObj(start -> new InputFile.Range(start, 1_000))
            .toList();

    try (InputFile file = storage.open(place + "/file")) {
      gateway.requests.clear();
      gateway.once(
          request -> request.header("Range").startsWith("bytes=0-"),
          request -> {
            Gateway.Answer whole = gateway.forward(request);
            return new Gateway.Answer(
                whole.status(), whole.headers(), whole.body().prefix(10_000), whole.length());
          });
      file.prefetch(ranges);
      for (InputFile.Range range : ranges) {
        assertThat(file.readRange(range.position(), range.length()))
            .isEqualTo(Arrays.copyOfRange(content, (int) range.position(), (int) range.end()));
      }
    }

    assertThat(gateway.requests)
        .extracting(request -> request.header("Range"))
        .containsExactlyInAnyOrder("bytes=0-900999", "bytes=0-900999", "bytes=8388608-8389607");
  }

  @Test
  void committingAndReadingListNothingAndReadEachRowGroupAtOnce() throws Exception {
    Table table = lake.create("db.t", "write.parquet.compression-codec", "uncompressed");
    Lake.append(table, -1);
    gateway.requests.clear();

    Lake.append(lake.address("db.t").open(), LongStream.range(0, 200_000).toArray());
    assertThat(lake.ids(directory, "db.t")).hasSize(200_001);

    assertThat(gateway.count(".*list-type.*")).isZero();
    assertThat(gateway.count("GET .*parquet"))
        .as("a small file, and the footer and row group of a large one")
        .isEqualTo(3);
    assertThat(Lake.pyIceberg(Lake.pyMinio(), "count-static", place + "/db/t"))
        .isEqualTo("200001 200001");
  }

  @Test
  void aConditionalPutThatIsRepeatedAfterItsSuccessCommitsOnce() throws Exception {
    Table table = lake.create("db.t");
    loseTheReplyTo("PUT .*v2.metadata.json");

    Lake.append(table, 1);

    assertThat(gateway.count("PUT .*v2.metadata.json")).isEqualTo(2);
    assertThat(lake.ids(directory, "db.t")).containsExactly(1L);
  }

  @Test
  void aStoreThatIgnoresConditionsIsRefused() {
    gateway.handler =
        request ->
            request.headers.containsKey("If-None-Match")
                ? Gateway.Answer.of(200, "")
                : gateway.forward(request);

    assertThatThrownBy(() -> lake.create("db.t"))
        .hasMessageContainingAll("ignores If-None-Match", "JDBC or REST");
  }

  @Test
  void deletesGoInBatchesAndListingsInPages() throws Exception {
    List<String> files = IntStream.range(0, 1_100).mapToObj(i -> place + "/a b+c/" + i).toList();
    Storage direct = AnyStorage.with(Minio.options());
    files.parallelStream()
        .forEach(file -> Assertions.assertDoesNotThrow(() -> direct.replace(file, new byte[1])));
    assertThat(storage.list(place + "/a b+c")).containsExactlyInAnyOrderElementsOf(files);
    assertThat(storage.listDirectories(place)).containsExactly(place + "/a b+c");

    storage.deleteQuietly(files);

    assertThat(List.of(gateway.count("POST .*\\?delete.*"), gateway.count("DELETE .*")))
        .containsExactly(2L, 0L);
    assertThat(storage.listDirectories(place)).isEmpty();
  }

  @Test
  void theHashedLayoutIsThatOfApacheIceberg() throws Exception {
    Table table = lake.create("db.t", "write.object-storage.enabled", "true");

    String location =
        Lake.write(table.storage(), table.metadata(), LongStream.of(1), id -> "a")
            .get(0)
            .location();

    assertThat(location)
        .isEqualTo(
            LocationProviders.locationsFor(
                    table.metadata().location(), table.metadata().properties().asMap())
                .newDataLocation("part=a/" + Locations.fileName(location)));
  }

  @Test
  void encryptionAndStorageClassAreAskedFor() throws Exception {
    gateway.handler = request -> Gateway.Answer.of(200, "");

    AnyStorage.with(
            Lake.of(
                    lake.options(),
                    "s3.sse.type",
                    "kms",
                    "s3.sse.key",
                    "dummy-key",
                    "s3.write.storage-class",
                    "STANDARD_IA")
                .options())
        .replace(place + "/file", new byte[1]);

    assertThat(
            Stream.of(
                    "server-side-encryption",
                    "server-side-encryption-aws-kms-key-id",
                    "storage-class")
                .map(name -> gateway.requests.get(0).header("x-amz-" + name)))
        .containsExactly("aws:kms", "dummy-key", "STANDARD_IA");
  }

  @Test
  void keysComeFromTheEnvironmentUnlessTheyAreGivenAndFailuresShowNone() throws Exception {
    Lake.append(lake.create("db.t"), 1);
    Path file =
        Lake.of(
                Map.of(),
                "s3.endpoint",
                Minio.endpoint(),
                "s3.path-style-access",
                "true",
                "client.region",
                "us-east-1")
            .file(directory);

    assertThat(
            Programs.run(
                    directory,
                    Map.of("AWS_ACCESS_KEY_ID", Minio.KEY, "AWS_SECRET_ACCESS_KEY", Minio.SECRET),
                    Programs.java(),
                    Programs.CHEAP,
                    "-cp",
                    System.getProperty("java.class.path"),
                    Firn.class.getName(),
                    "scan",
                    place + "/db/t",
                    "--catalog",
                    file)
                .successfulOutput())
        .contains("\"id\":1");
    assertThat(
            Lake.of(lake.options(), "s3.secret-access-key", "wrong-dummy")
                .firn(directory, "scan", "db.t")
                .err())
        .contains("is denied", "SignatureDoesNotMatch")
        .doesNotContain("wrong-dummy");
    assertThat(
            Lake.of(lake.options(), "warehouse", "s3://no-bucket/lake")
                .firn(directory, "scan", "db.t")
                .err())
        .contains("bucket of s3://no-bucket/lake");
  }
}
