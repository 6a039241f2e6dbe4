package dev.firn.internal.table.storage.s3;

import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.text.Urls;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** The {@code s3.*} properties other than credentials, under Apache Iceberg's names. */
public record S3Settings(
    Connection connection,
    long partBytes,
    Path stagingDirectory,
    int deleteBatchSize,
    @Nullable String encryption,
    @Nullable String kmsKey,
    @Nullable String acl,
    @Nullable String storageClass) {

  public static final Set<String> NAMES =
      Set.of(
          "client.region",
          "s3.region",
          "s3.endpoint",
          "s3.path-style-access",
          "s3.cross-region-access-enabled",
          "s3.chunked-encoding-enabled",
          "s3.access-key-id",
          "s3.secret-access-key",
          "s3.session-token",
          "s3.retry.num-retries",
          "s3.retry.min-wait-ms",
          "s3.retry.max-wait-ms",
          "s3.multipart.part-size-bytes",
          "s3.staging-dir",
          "s3.delete.batch-size",
          "s3.sse.type",
          "s3.sse.key",
          "s3.acl",
          "s3.write.storage-class");

  /** All that one client of the SDK is built from. */
  record Connection(
      @Nullable URI endpoint,
      @Nullable String region,
      boolean pathStyle,
      boolean crossRegion,
      boolean chunked,
      int retries,
      Duration minWait,
      Duration maxWait) {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    /** A client holds no thread, so one for each kind of connection is kept and never closed. */
    private static final Map<Connection, S3Client> CLIENTS = new ConcurrentHashMap<>();

    S3Client client() {
      return CLIENTS.computeIfAbsent(this, Connection::build);
    }

    private S3Client build() {
      BackoffStrategy backoff = BackoffStrategy.exponentialDelayHalfJitter(minWait, maxWait);
      S3ClientBuilder builder =
          S3Client.builder()
              .httpClientBuilder(
                  UrlConnectionHttpClient.builder()
                      .socketTimeout(TIMEOUT)
                      .connectionTimeout(TIMEOUT))
              .region(AwsKeys.region(region, "client.region"))
              // Each request brings its own.
              .credentialsProvider(AnonymousCredentialsProvider.create())
              .crossRegionAccessEnabled(crossRegion)
              .serviceConfiguration(
                  s3 -> s3.pathStyleAccessEnabled(pathStyle).chunkedEncodingEnabled(chunked))
              .overrideConfiguration(
                  client ->
                      client.retryStrategy(
                          AwsRetryStrategy.standardRetryStrategy().toBuilder()
                              .maxAttempts(retries + 1)
                              .backoffStrategy(backoff)
                              .throttlingBackoffStrategy(backoff)
                              .circuitBreakerEnabled(false)
                              .build()));
      // Many other stores lack the checksums that the SDK has come to send by default.
      return endpoint == null
          ? builder.build()
          : builder
              .endpointOverride(endpoint)
              .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
              .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
              .build();
    }
  }

  public static S3Settings of(Map<String, String> map) {
    TableProperties properties = new TableProperties(map);
    String encryption =
        switch (properties.get("s3.sse.type").orElse("none").toLowerCase(Locale.ROOT)) {
          case "none" -> null;
          case "s3" -> "AES256";
          case "kms" -> "aws:kms";
          case "dsse-kms" -> "aws:kms:dsse";
          default -> throw properties.invalid("s3.sse.type", "none, s3, kms or dsse-kms");
        };
    return new S3Settings(
        new Connection(
            properties.get("s3.endpoint").map(text -> Urls.http(text, "s3.endpoint")).orElse(null),
            properties.get("client.region").or(() -> properties.get("s3.region")).orElse(null),
            properties.flag("s3.path-style-access", false),
            properties.flag("s3.cross-region-access-enabled", false),
            properties.flag("s3.chunked-encoding-enabled", true),
            (int) properties.number("s3.retry.num-retries", 8, 0, 1_000),
            Duration.ofMillis(properties.number("s3.retry.min-wait-ms", 200, 1, Integer.MAX_VALUE)),
            Duration.ofMillis(
                properties.number("s3.retry.max-wait-ms", 20_000, 1, Integer.MAX_VALUE))),
        properties.number("s3.multipart.part-size-bytes", 32 << 20, 5 << 20, Integer.MAX_VALUE),
        Path.of(properties.get("s3.staging-dir").orElse(System.getProperty("java.io.tmpdir"))),
        (int) properties.number("s3.delete.batch-size", 1_000, 1, 1_000),
        encryption,
        encryption != null && encryption.startsWith("aws:kms") ? map.get("s3.sse.key") : null,
        map.get("s3.acl"),
        map.get("s3.write.storage-class"));
  }
}
