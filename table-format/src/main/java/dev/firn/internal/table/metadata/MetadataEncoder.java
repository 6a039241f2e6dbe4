package dev.firn.internal.table.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.GZIPOutputStream;

/**
 * Encodes one version of a table after another. Each repeats the whole history, which is nearly all
 * of it, so only what has been added to that is encoded.
 */
public final class MetadataEncoder {
  private final GrowingArray<Snapshot> snapshots = new GrowingArray<>(HistoryJson::writeSnapshot);
  private final GrowingArray<History.LogEntry> log = new GrowingArray<>(HistoryJson::writeLogEntry);

  /** The content of a metadata file, gzipped if the table says so. */
  public synchronized byte[] encode(TableMetadata metadata) throws IOException {
    String rest = TableMetadataJson.writeHead(metadata).toString();
    byte[] json =
        join(
            List.of(
                text(rest.substring(0, rest.lastIndexOf('}'))),
                text(",\"snapshots\":["),
                snapshots.encode(metadata.history().snapshots().values()),
                text("],\"snapshot-log\":["),
                log.encode(metadata.history().log()),
                text("]}")));
    return metadata.isGzipped() ? gzip(json) : json;
  }

  private static ByteBuffer text(String json) {
    return ByteBuffer.wrap(json.getBytes(UTF_8));
  }

  private static byte[] join(List<ByteBuffer> parts) {
    byte[] joined =
        new byte[Math.toIntExact(parts.stream().mapToLong(ByteBuffer::remaining).sum())];
    parts.forEach(ByteBuffer.wrap(joined)::put);
    return joined;
  }

  private static byte[] gzip(byte[] json) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(content)) {
      out.write(json);
    }
    return content.toByteArray();
  }
}
