package dev.firn.internal.table.storage.s3;

import dev.firn.internal.table.storage.OutputFile;
import dev.firn.internal.table.storage.Transfers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.s3.model.ChecksumAlgorithm;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.UploadPartResponse;

/** An object whose parts are uploaded while more is written. A small one takes a single PUT. */
final class S3Output implements OutputFile {
  private static final int MAX_PARTS_UNDER_WAY = 2;
  private static final Logger LOG = LoggerFactory.getLogger(S3Output.class);

  private final S3Object object;
  private final S3Location location;
  private final List<Future<CompletedPart>> parts = new ArrayList<>();
  private final List<StagedPart> staged = new ArrayList<>();
  private StagedPart part;
  private long length;
  private @Nullable String uploadId;
  private boolean finishing;

  S3Output(S3Object object) {
    this.object = object;
    location = object.location;
    part = newPart();
  }

  @Override
  public String location() {
    return location.uri();
  }

  @Override
  public void write(byte[] bytes, int offset, int count) throws IOException {
    length += count;
    for (int done = 0; done < count; ) {
      if (part.length() == object.settings.partBytes()) {
        uploadPart();
        part = newPart();
      }
      int slice = (int) Math.min(count - done, object.settings.partBytes() - part.length());
      part.write(bytes, offset + done, slice);
      done += slice;
    }
  }

  @Override
  public void finish() throws IOException {
    Transfers.await(startFinishing());
  }

  @Override
  public Future<?> startFinishing() throws IOException {
    if (uploadId != null) {
      uploadPart();
      complete();
      finishing = true;
      return CompletableFuture.completedFuture(null);
    }
    finishing = true;
    StagedPart whole = part;
    return S3Object.TRANSFERS.submit(
        () -> {
          try (whole) {
            return object.put(whole.body(), true);
          }
        });
  }

  @Override
  public void close() throws IOException {
    if (finishing) {
      return;
    }
    parts.forEach(upload -> upload.cancel(true));
    for (StagedPart waiting : staged) {
      waiting.close();
    }
    String id = uploadId;
    if (id != null) {
      // On another thread, since a task that is being cancelled has been interrupted.
      S3Object.TRANSFERS.execute(() -> abort(id));
    }
  }

  private StagedPart newPart() {
    staged.add(new StagedPart(object.settings.stagingDirectory()));
    return staged.get(staged.size() - 1);
  }

  private void uploadPart() throws IOException {
    S3Settings settings = object.settings;
    if (uploadId == null) {
      uploadId =
          object
              .send(
                  "start writing",
                  (client, signing) ->
                      client.createMultipartUpload(
                          start ->
                              start
                                  .bucket(location.bucket())
                                  .key(location.key())
                                  .overrideConfiguration(signing)
                                  .checksumAlgorithm(checksum())
                                  .serverSideEncryption(settings.encryption())
                                  .ssekmsKeyId(settings.kmsKey())
                                  .acl(settings.acl())
                                  .storageClass(settings.storageClass())))
              .uploadId();
    }
    if (parts.size() >= MAX_PARTS_UNDER_WAY) {
      Transfers.await(parts.get(parts.size() - MAX_PARTS_UNDER_WAY));
    }
    String id = uploadId;
    int number = parts.size() + 1;
    StagedPart full = part;
    parts.add(S3Object.TRANSFERS.submit(() -> upload(id, number, full)));
  }

  private CompletedPart upload(String id, int number, StagedPart content) throws IOException {
    try (content) {
      UploadPartResponse uploaded =
          object.send(
              "write",
              (client, signing) ->
                  client.uploadPart(
                      put ->
                          put.bucket(location.bucket())
                              .key(location.key())
                              .uploadId(id)
                              .partNumber(number)
                              .checksumAlgorithm(checksum())
                              .overrideConfiguration(signing),
                      content.body()));
      return CompletedPart.builder()
          .partNumber(number)
          .eTag(uploaded.eTag())
          .checksumCRC32(uploaded.checksumCRC32())
          .build();
    }
  }

  /** The start of an upload and its parts must agree on this. */
  private @Nullable ChecksumAlgorithm checksum() {
    return object.settings.connection().endpoint() == null ? ChecksumAlgorithm.CRC32 : null;
  }

  private void complete() throws IOException {
    List<CompletedPart> uploaded = new ArrayList<>();
    for (Future<CompletedPart> upload : parts) {
      uploaded.add(Transfers.await(upload));
    }
    try {
      object.send(
          "finish",
          (client, signing) ->
              client.completeMultipartUpload(
                  complete ->
                      complete
                          .bucket(location.bucket())
                          .key(location.key())
                          .uploadId(uploadId)
                          .multipartUpload(all -> all.parts(uploaded))
                          .overrideConfiguration(signing)));
    } catch (IOException e) {
      // A request that is repeated after a lost reply finds the upload gone, and the object there.
      if (object.stat().filter(file -> file.length() == length).isEmpty()) {
        throw e;
      }
    }
  }

  private void abort(String id) {
    try {
      object.send(
          "abort the upload of",
          (client, signing) ->
              client.abortMultipartUpload(
                  abort ->
                      abort
                          .bucket(location.bucket())
                          .key(location.key())
                          .uploadId(id)
                          .overrideConfiguration(signing)));
    } catch (IOException e) {
      LOG.warn(
          "The parts of {} stay until a lifecycle rule of the bucket removes them",
          location.uri(),
          e);
    }
  }
}
