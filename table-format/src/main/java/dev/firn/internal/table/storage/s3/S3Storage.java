package dev.firn.internal.table.storage.s3;

import dev.firn.internal.table.storage.FileInfo;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.OutputFile;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Error;

/** Objects in S3. A file is published by a conditional PUT. */
public final class S3Storage implements Storage {
  /** Stays beside the versions of a table, so that one refused PUT shows that conditions work. */
  public static final String PROBE = ".firn-conditional-put";

  private static final Logger LOG = LoggerFactory.getLogger(S3Storage.class);

  /** Gives the {@code s3.*} properties that are good for a location now. It is called often. */
  public interface Access {
    Map<String, String> properties(String location) throws IOException;
  }

  private final Access access;
  private final Set<String> probedBuckets = ConcurrentHashMap.newKeySet();

  public S3Storage(Access access) {
    this.access = access;
  }

  @Override
  public InputFile open(String location) throws IOException {
    return new S3Input(object(location));
  }

  @Override
  public byte[] readAll(String location) throws IOException {
    return object(location)
        .get(
            null,
            (response, body) -> S3Input.read(body, Math.toIntExact(response.contentLength())));
  }

  @Override
  public OutputFile create(String location) throws IOException {
    return new S3Output(object(location));
  }

  /** Some stores ignore the condition, and would let two commits overwrite each other. */
  @Override
  public void probePublishing(String directory) throws IOException {
    S3Object probe = object(directory + "/" + PROBE);
    if (!probedBuckets.contains(probe.location.bucket())
        && probe.put(RequestBody.fromString(PROBE), false)
        && probe.put(RequestBody.fromString(PROBE), false)) {
      throw Storage.cannotPublish(directory, "the store ignores If-None-Match");
    }
    probedBuckets.add(probe.location.bucket());
  }

  @Override
  public boolean publish(String location, byte[] content) throws IOException {
    // A PUT that the SDK repeats after a lost reply is refused because of its own success.
    return object(location).put(RequestBody.fromBytes(content), false)
        || Arrays.equals(readAll(location), content);
  }

  @Override
  public void replace(String location, byte[] content) throws IOException {
    object(location).put(RequestBody.fromBytes(content), true);
  }

  @Override
  public Optional<FileInfo> stat(String location) throws IOException {
    return object(location).stat();
  }

  @Override
  public List<String> list(String directory) throws IOException {
    List<String> files = new ArrayList<>();
    list(directory, "/", files::add, unused -> {});
    return files;
  }

  @Override
  public List<String> listDirectories(String directory) throws IOException {
    List<String> directories = new ArrayList<>();
    list(directory, "/", unused -> {}, directories::add);
    return directories;
  }

  @Override
  public void walk(String directory, Consumer<String> visitor) throws IOException {
    list(directory, null, visitor, unused -> {});
  }

  @Override
  public void delete(String location) throws IOException {
    S3Object object = object(location);
    object.send(
        "delete",
        (client, signing) ->
            client.deleteObject(
                delete ->
                    delete
                        .bucket(object.location.bucket())
                        .key(object.location.key())
                        .overrideConfiguration(signing)));
  }

  @Override
  public void deleteQuietly(Collection<String> locations) {
    Map<String, List<S3Location>> byBucket =
        locations.stream().map(S3Location::of).collect(Collectors.groupingBy(S3Location::bucket));
    for (List<S3Location> files : byBucket.values()) {
      try {
        S3Object first = object(files.get(0).uri());
        int size = first.settings.deleteBatchSize();
        for (int from = 0; from < files.size(); from += size) {
          deleteBatch(first, files.subList(from, Math.min(files.size(), from + size)));
        }
      } catch (IOException | RuntimeException e) {
        LOG.warn("Cannot delete unused files such as {}", files.get(0).uri(), e);
      }
    }
  }

  /** What a batch leaves goes one by one: a store may lack batches, or want another checksum. */
  private void deleteBatch(S3Object signer, List<S3Location> files) throws IOException {
    List<ObjectIdentifier> keys =
        files.stream().map(file -> ObjectIdentifier.builder().key(file.key()).build()).toList();
    Predicate<S3Location> isLeft;
    try {
      List<S3Error> errors =
          signer
              .send(
                  "delete",
                  (client, signing) ->
                      client.deleteObjects(
                          batch ->
                              batch
                                  .bucket(signer.location.bucket())
                                  .delete(delete -> delete.objects(keys).quiet(true))
                                  .overrideConfiguration(signing)))
              .errors();
      isLeft = file -> errors.stream().anyMatch(error -> error.key().equals(file.key()));
    } catch (IOException e) {
      LOG.debug("A batch of deletes has failed", e);
      isLeft = file -> true;
    }
    for (S3Location file : files.stream().filter(isLeft).toList()) {
      delete(file.uri());
    }
  }

  private void list(
      String directory,
      @Nullable String delimiter,
      Consumer<String> files,
      Consumer<String> directories)
      throws IOException {
    S3Object object = object(directory);
    S3Location location = object.location;
    ListObjectsV2Request.Builder request =
        ListObjectsV2Request.builder()
            .bucket(location.bucket())
            .prefix(location.prefix())
            .delimiter(delimiter);
    ListObjectsV2Response page;
    do {
      page =
          object.send(
              "list",
              (client, signing) ->
                  client.listObjectsV2(request.overrideConfiguration(signing).build()));
      // A key that ends in a slash is some tool's mark for a directory.
      page.contents().stream()
          .filter(file -> !file.key().endsWith("/"))
          .forEach(file -> files.accept(location.below(file.key())));
      page.commonPrefixes()
          .forEach(
              prefix -> directories.accept(location.below(prefix.prefix()).replaceFirst("/$", "")));
      request.continuationToken(page.nextContinuationToken());
    } while (page.nextContinuationToken() != null);
  }

  private S3Object object(String location) throws IOException {
    return new S3Object(location, access);
  }
}
