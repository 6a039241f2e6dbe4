package dev.firn.internal.table.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.FirnException;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.Storage;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Single values of a metadata file, which writers put in its first lines. */
public final class MetadataHead {
  private static final int HEAD_BYTES = 4_096;

  private MetadataHead() {}

  /** Empty if the file is gone, or is {@linkplain #readIfWhole unfinished} and does not tell. */
  public static Optional<String> uuid(Storage storage, String location) throws IOException {
    return value(storage, location, "table-uuid");
  }

  /** Whether this is the very file that a later version's log names, not one of the same name. */
  public static boolean matches(Storage storage, String location, TableMetadata.LogEntry entry)
      throws IOException {
    return value(storage, location, "last-updated-ms")
        .equals(Optional.of(String.valueOf(entry.timestampMillis())));
  }

  /**
   * Empty for a file that is gone or unfinished. Some servers write in place, so a listing shows a
   * file that is still being written, or whose writer died. No catalog points to such a file.
   */
  public static Optional<JsonNode> readIfWhole(Storage storage, String location)
      throws IOException {
    byte[] content;
    try {
      content = storage.readAll(location);
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
    try {
      return Optional.of(TableMetadataJson.parse(content)).filter(JsonNode::isObject);
    } catch (EOFException | FirnException e) {
      return Optional.empty();
    }
  }

  private static Optional<String> value(Storage storage, String location, String key)
      throws IOException {
    try (InputFile file = storage.open(location)) {
      String head = new String(file.readRange(0, Math.min(file.length(), HEAD_BYTES)), UTF_8);
      Matcher value =
          Pattern.compile("\"" + key + "\"\\s*:\\s*\"?([-\\w]*)[\"\\s,}]").matcher(head);
      return value.find()
          ? Optional.of(value.group(1))
          : readIfWhole(storage, location).map(root -> root.path(key).asText(""));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }
}
