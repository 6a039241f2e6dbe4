package dev.firn.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.storage.Locations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;

/** What Apache Iceberg finds in all the snapshots that a table retains. */
public final class RetainedSnapshots {
  private RetainedSnapshots() {}

  /** Reads every row of every snapshot, and returns the files that they use. */
  public static Set<Path> readInFull(Path directory) throws IOException {
    Table table = ApacheIceberg.load(directory);
    Set<String> used = new HashSet<>();
    for (Snapshot snapshot : table.snapshots()) {
      long rows = 0;
      long deleteFiles = 0;
      used.add(snapshot.manifestListLocation());
      for (ManifestFile manifest : snapshot.allManifests(table.io())) {
        used.add(manifest.path());
        boolean holdsData = manifest.content() == ManifestContent.DATA;
        try (ManifestReader<? extends ContentFile<?>> files =
            holdsData
                ? ManifestFiles.read(manifest, table.io(), table.specs())
                : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
          for (ContentFile<?> file : files) {
            used.add(file.location());
            rows += holdsData ? file.recordCount() : 0;
            deleteFiles += holdsData ? 0 : 1;
          }
        }
      }
      assertThat(snapshot.summary())
          .containsEntry("total-records", String.valueOf(rows))
          .containsEntry("total-delete-files", String.valueOf(deleteFiles));
      assertThat(
              (long)
                  ApacheIceberg.rows(IcebergGenerics.read(table).useSnapshot(snapshot.snapshotId()))
                      .size())
          .isBetween(deleteFiles == 0 ? rows : 0, rows);
    }
    return used.stream().map(Locations::toPath).collect(Collectors.toSet());
  }

  /** Every snapshot reads in full, and no file is left that none of them uses. */
  public static void assertStorageMatches(Path directory) throws IOException {
    Set<Path> used = readInFull(directory);
    try (Stream<Path> files = Files.walk(directory)) {
      assertThat(files.filter(file -> file.toString().matches(".*\\.(avro|parquet|puffin)")))
          .containsExactlyInAnyOrderElementsOf(used);
    }
  }

  /** Moves the modification time of every file below a directory into the past. */
  public static void age(Path directory, Duration by) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.setLastModifiedTime(
            file, FileTime.from(Files.getLastModifiedTime(file).toInstant().minus(by)));
      }
    }
  }
}
