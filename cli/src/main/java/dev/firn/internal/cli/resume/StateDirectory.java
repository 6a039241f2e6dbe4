package dev.firn.internal.cli.resume;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.firn.FirnException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One script's journal and checkpoints, locked for as long as this is open. */
final class StateDirectory implements AutoCloseable {
  static final String JOURNAL = "firn-journal.json";

  private static final String NEXT_JOURNAL = JOURNAL + ".next";
  private static final String LOCK = "firn.lock";

  /** A process loses its lock on a file when it closes any channel to it, so it opens only one. */
  private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

  private final Path path;
  private final FileChannel lock;

  private StateDirectory(Path path, FileChannel lock) {
    this.path = path;
    this.lock = lock;
  }

  /** Empty if another run has it. The system frees the lock of a process that is killed. */
  static Optional<StateDirectory> lock(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      Files.createDirectories(path);
      // Checkpoints hold rows.
      if (path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
      }
    }
    if (!LOCKED_HERE.add(path)) {
      return Optional.empty();
    }
    FileChannel channel = null;
    boolean locked = false;
    try {
      channel = FileChannel.open(path.resolve(LOCK), CREATE, WRITE);
      // A run that ends deletes the file, and a lock on that would keep nobody out.
      locked = channel.tryLock() != null && Files.exists(path.resolve(LOCK));
      return locked ? Optional.of(new StateDirectory(path, channel)) : Optional.empty();
    } finally {
      if (!locked) {
        LOCKED_HERE.remove(path);
        if (channel != null) {
          channel.close();
        }
      }
    }
  }

  /** Replaces the journal at one stroke. */
  static void write(Path directory, String journal) throws IOException {
    Path next = directory.resolve(NEXT_JOURNAL);
    Files.writeString(next, journal, CREATE, WRITE, TRUNCATE_EXISTING, SYNC);
    Files.move(next, directory.resolve(JOURNAL), StandardCopyOption.ATOMIC_MOVE);
  }

  Path path() {
    return path;
  }

  Optional<Journal> read() throws IOException {
    Path file = path.resolve(JOURNAL);
    try {
      return Files.exists(file)
          ? Optional.of(Journal.fromJson(Files.readString(file)))
          : Optional.empty();
    } catch (FirnException e) {
      throw new FirnException(
          "Cannot read "
              + file
              + ": "
              + e.getMessage()
              + ". Put back a good copy, or delete it and run the script with --fresh to start anew",
          e);
    }
  }

  /** Returns the journal as it is once its obsolete checkpoints have been deleted. */
  Journal save(Journal journal) throws IOException {
    write(path, journal.toJson());
    if (journal.obsolete().isEmpty()) {
      return journal;
    }
    for (String directory : journal.obsolete()) {
      Checkpoint.deleteAll(path, directory);
    }
    return save(journal.withoutObsolete());
  }

  /** Deletes the journal, and the directory unless somebody has put something else there. */
  void delete() throws IOException {
    for (String name : new String[] {NEXT_JOURNAL, JOURNAL, LOCK}) {
      Files.deleteIfExists(path.resolve(name));
    }
    try {
      Files.deleteIfExists(path);
    } catch (DirectoryNotEmptyException notOurs) {
      // It stays.
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
    LOCKED_HERE.remove(path);
  }
}
