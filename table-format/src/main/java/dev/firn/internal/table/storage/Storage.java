package dev.firn.internal.table.storage;

import dev.firn.FirnException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** A file system or object store. Locations are full URIs, taken literally. Thread-safe. */
public interface Storage {
  /**
   * Opens a file for reading.
   *
   * @throws NoSuchFileException if it does not exist
   */
  InputFile open(String location) throws IOException;

  /** Starts a new file at a location that nobody else will choose. */
  OutputFile create(String location) throws IOException;

  /** Refuses a directory in which {@link #publish} could not keep its promise. Writes nothing. */
  default void checkCanPublish(String directory) throws IOException {}

  /**
   * Like {@link #checkCanPublish}, but may write a trial file. For a caller that is about to
   * publish.
   */
  default void probePublishing(String directory) throws IOException {}

  static FirnException cannotPublish(String directory, String reason) {
    return new FirnException(
        "Commits to "
            + directory
            + " could overwrite each other, since "
            + reason
            + ". Use a JDBC or REST catalog for this table");
  }

  /**
   * Makes a file appear whole and durable, unless one is there. Of racing callers, in any process,
   * exactly one wins. After any other exception the file may or may not have appeared.
   *
   * @return false if a file was already there
   */
  boolean publish(String location, byte[] content) throws IOException;

  /** Atomically creates or overwrites a file whose loss would be harmless. */
  void replace(String location, byte[] content) throws IOException;

  Optional<FileInfo> stat(String location) throws IOException;

  /** The locations of the files directly in a directory; none if it does not exist. */
  List<String> list(String directory) throws IOException;

  /** The same for the directories in a directory. */
  List<String> listDirectories(String directory) throws IOException;

  /** Hands over the location of every file at any depth below a directory, if it exists. */
  void walk(String directory, Consumer<String> visitor) throws IOException;

  /** Deletes a file if it exists. */
  void delete(String location) throws IOException;

  /**
   * Deletes files that nothing refers to. One that stays does no harm, so every failure is only
   * logged. Commits rely on that: one that threw after it was applied would have its files deleted.
   */
  default void deleteQuietly(Collection<String> locations) {
    for (String location : locations) {
      try {
        delete(location);
      } catch (IOException | RuntimeException e) {
        LoggerFactory.getLogger(Storage.class)
            .warn("Cannot delete the unused file {}", location, e);
      }
    }
  }

  /**
   * Removes a directory, and those within it, as far as they hold no file. Object stores have none.
   */
  default void deleteEmptyDirectories(String directory) throws IOException {}

  /** A whole new file, at a location that nobody else will choose. */
  default void write(String location, byte[] content) throws IOException {
    try (OutputFile file = create(location)) {
      file.write(content, 0, content.length);
      file.finish();
    }
  }

  default byte[] readAll(String location) throws IOException {
    try (InputFile file = open(location)) {
      byte[] content = new byte[Math.toIntExact(file.length())];
      file.readFully(0, content, 0, content.length);
      return content;
    }
  }

  /** Creates a file with the content of another, which may be in any store. */
  default void write(String location, InputFile content) throws IOException {
    long length = content.length();
    int maxBufferBytes = 4 << 20;
    byte[] buffer = new byte[(int) Math.min(length, maxBufferBytes)];
    try (OutputFile out = create(location)) {
      for (long position = 0; position < length; position += buffer.length) {
        int count = (int) Math.min(buffer.length, length - position);
        content.readFully(position, buffer, 0, count);
        out.write(buffer, 0, count);
      }
      out.finish();
    }
  }
}
