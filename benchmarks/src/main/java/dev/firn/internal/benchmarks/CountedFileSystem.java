package dev.firn.internal.benchmarks;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/**
 * The local disk for Apache Iceberg, with its requests counted. It is spared what Hadoop does only
 * there: a checksum file and a {@code chmod} process for each file.
 */
public final class CountedFileSystem extends FilterFileSystem {
  static final Requests REQUESTS = new Requests();

  public CountedFileSystem() {
    super(
        new RawLocalFileSystem() {
          @Override
          public void setPermission(Path path, FsPermission permission) {}
        });
  }

  /** Hadoop caches file systems, so this must come before any other use of it. */
  static Configuration install() throws IOException {
    Configuration configuration = new Configuration();
    configuration.setClass("fs.file.impl", CountedFileSystem.class, FileSystem.class);
    if (!(new Path("file:///").getFileSystem(configuration) instanceof CountedFileSystem)) {
      throw new IllegalStateException("Hadoop already has a local file system");
    }
    return configuration;
  }

  @Override
  public String getScheme() {
    return "file";
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    REQUESTS.count(Requests.Kind.WRITES);
    return super.create(path, permission, overwrite, bufferSize, replication, blockSize, progress);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    REQUESTS.countRead(path.getName());
    return super.open(path, bufferSize);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    REQUESTS.count(Requests.Kind.LOOKUPS);
    return super.getFileStatus(path);
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    REQUESTS.count(Requests.Kind.LOOKUPS);
    return super.listStatus(path);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    REQUESTS.count(Requests.Kind.RENAMES);
    return super.rename(from, to);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    REQUESTS.count(Requests.Kind.DELETES);
    return super.delete(path, recursive);
  }
}
