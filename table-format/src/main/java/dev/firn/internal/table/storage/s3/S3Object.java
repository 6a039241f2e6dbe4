package dev.firn.internal.table.storage.s3;

import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.table.storage.FileInfo;
import dev.firn.internal.table.text.Secrets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.core.sync.ResponseTransformer;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** The requests about one object, with the SDK's failures turned into those of a file system. */
final class S3Object {
  private static final int THREADS = 16;

  /** For transfers that run side by side. Its threads end when there is nothing to do. */
  static final ExecutorService TRANSFERS = transfers();

  /** A request, which is given what signs it. */
  interface Request<T> {
    T send(S3Client client, AwsRequestOverrideConfiguration signing) throws IOException;
  }

  final S3Location location;
  final S3Settings settings;
  private final S3Storage.Access access;

  S3Object(String uri, S3Storage.Access access) throws IOException {
    this.access = access;
    location = S3Location.of(uri);
    settings = S3Settings.of(access.properties(uri));
  }

  /** Credentials are looked up for each request, since a large file can outlast them. */
  <T> T send(String action, Request<T> request) throws IOException {
    Map<String, String> properties = access.properties(location.uri());
    try {
      return request.send(
          settings.connection().client(),
          AwsRequestOverrideConfiguration.builder()
              .credentialsProvider(AwsKeys.from(properties, "s3."))
              .build());
    } catch (S3Exception e) {
      throw failure(action, e, Secrets.of(properties));
    } catch (SdkException | UncheckedIOException e) {
      throw new IOException(
          Secrets.of(properties)
              .hide("Cannot " + action + " " + location.uri() + ": " + e.getMessage()));
    }
  }

  Optional<FileInfo> stat() throws IOException {
    try {
      HeadObjectResponse found =
          send(
              "look at",
              (client, signing) ->
                  client.headObject(
                      head ->
                          head.bucket(location.bucket())
                              .key(location.key())
                              .overrideConfiguration(signing)));
      return Optional.of(
          new FileInfo(
              found.contentLength(), found.lastModified(), requireNonNullElse(found.eTag(), "")));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  /** Returns false if the object may not be replaced, and is there. */
  boolean put(RequestBody body, boolean replace) throws IOException {
    return send(
        "write",
        (client, signing) -> {
          try {
            client.putObject(
                put ->
                    put.bucket(location.bucket())
                        .key(location.key())
                        .overrideConfiguration(signing)
                        .ifNoneMatch(replace ? null : "*")
                        .serverSideEncryption(settings.encryption())
                        .ssekmsKeyId(settings.kmsKey())
                        .acl(settings.acl())
                        .storageClass(settings.storageClass()),
                body);
            return true;
          } catch (S3Exception e) {
            if (!replace && e.statusCode() == HttpURLConnection.HTTP_PRECON_FAILED) {
              return false;
            }
            throw e;
          }
        });
  }

  /** Reads a range, or with null everything. A connection that breaks on the way is retried too. */
  <T> T get(@Nullable String range, ResponseTransformer<GetObjectResponse, T> reader)
      throws IOException {
    return send(
        "read",
        (client, signing) ->
            client.getObject(
                get ->
                    get.bucket(location.bucket())
                        .key(location.key())
                        .range(range)
                        .overrideConfiguration(signing),
                (response, body) -> {
                  try {
                    return reader.transform(response, body);
                  } catch (IOException e) {
                    throw RetryableException.create(e.toString());
                  }
                }));
  }

  /** The store's own words may quote a token, so the cause is left out. */
  private IOException failure(String action, S3Exception cause, Secrets secrets) {
    String code = cause.awsErrorDetails() == null ? null : cause.awsErrorDetails().errorCode();
    String reason =
        secrets.hide(
            "cannot " + action + " it: " + (code == null ? "" : code + ": ") + cause.getMessage());
    if ("NoSuchBucket".equals(code)) {
      throw new FirnException("The bucket of " + location.uri() + " does not exist");
    }
    return switch (cause.statusCode()) {
      case HttpURLConnection.HTTP_NOT_FOUND ->
          "NoSuchUpload".equals(code)
              ? new IOException(location.uri() + ": " + reason)
              : new NoSuchFileException(location.uri());
      case HttpURLConnection.HTTP_FORBIDDEN ->
          new AccessDeniedException(location.uri(), null, reason);
      default -> new IOException(location.uri() + ": " + reason);
    };
  }

  private static ExecutorService transfers() {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> {
              Thread thread = new Thread(task, "firn-s3");
              thread.setDaemon(true);
              // It outlives the job that started it, and must not keep that job's classes.
              thread.setContextClassLoader(S3Object.class.getClassLoader());
              return thread;
            });
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
