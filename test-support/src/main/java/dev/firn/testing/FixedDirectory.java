package dev.firn.testing;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.flink.util.FileUtils;

/**
 * An empty directory at a path that never changes, for one process at a time. Tables and savepoints
 * hold absolute paths, so recorded ones are made and restored in the same place.
 */
public final class FixedDirectory implements AutoCloseable {
  private final Path path;
  private final FileChannel lock;

  public FixedDirectory(Path path) throws IOException {
    this.path = path;
    lock =
        FileChannel.open(
            Path.of(path + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    // For other users of this machine.
    new File(path + ".lock").setWritable(true, false);
    lock.lock();
    FileUtils.deleteDirectory(path.toFile());
  }

  public void fillFrom(Path recording) throws IOException {
    copy(recording, path);
  }

  public void saveTo(Path recording) throws IOException {
    copy(path, recording);
  }

  @Override
  public void close() throws IOException {
    FileUtils.deleteDirectory(path.toFile());
    lock.close();
  }

  private static void copy(Path from, Path to) throws IOException {
    FileUtils.copy(
        new org.apache.flink.core.fs.Path(from.toUri()),
        new org.apache.flink.core.fs.Path(to.toUri()),
        false);
  }
}
