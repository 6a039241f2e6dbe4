package dev.firn.e2e;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** One MinIO for all the tests in a JVM. */
final class Minio {
  static final String KEY = "testkey";
  static final String SECRET = "testsecret123";
  static final String BUCKET = "warehouse";

  private static String endpoint;
  private static Server server;

  private Minio() {}

  static synchronized String endpoint() throws Exception {
    if (endpoint == null) {
      Path directory = Server.scratch("minio");
      String address = "127.0.0.1:" + Server.freePort();
      Files.createDirectories(directory.resolve("data/" + BUCKET));
      server =
          new Server(
                  directory.resolve("log"),
                  Map.of(
                      "MINIO_UPDATE",
                      "off",
                      "MINIO_BROWSER",
                      "off",
                      "MINIO_CALLHOME_ENABLE",
                      "off",
                      "MINIO_ROOT_USER",
                      KEY,
                      "MINIO_ROOT_PASSWORD",
                      SECRET),
                  Programs.tool("minio"),
                  "server",
                  "--quiet",
                  "--certs-dir",
                  directory.resolve("certs"),
                  "--address",
                  address,
                  directory.resolve("data"))
              .awaitReady(() -> Server.get("http://" + address + "/minio/health/cluster") != null);
      endpoint = "http://" + address;
    }
    return endpoint;
  }

  static synchronized Server server() throws Exception {
    endpoint();
    return server;
  }

  static Map<String, String> options() throws Exception {
    return options(endpoint());
  }

  /** For reaching it through a proxy. */
  static Map<String, String> options(String via) {
    return Map.of(
        "s3.endpoint",
        via,
        "s3.path-style-access",
        "true",
        "client.region",
        "us-east-1",
        "s3.access-key-id",
        KEY,
        "s3.secret-access-key",
        SECRET,
        "s3.retry.min-wait-ms",
        "10",
        "s3.retry.max-wait-ms",
        "50");
  }

  static String newDirectory() {
    return "s3://" + BUCKET + "/" + UUID.randomUUID();
  }

  static S3Client client() throws Exception {
    return S3Client.builder()
        .endpointOverride(URI.create(endpoint()))
        .forcePathStyle(true)
        .region(Region.US_EAST_1)
        .credentialsProvider(
            StaticCredentialsProvider.create(AwsBasicCredentials.create(KEY, SECRET)))
        .build();
  }
}
