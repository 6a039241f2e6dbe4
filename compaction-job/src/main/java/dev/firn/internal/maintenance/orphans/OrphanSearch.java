package dev.firn.internal.maintenance.orphans;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.OrphanAge;
import dev.firn.internal.maintenance.expiry.Reachability;
import dev.firn.internal.table.catalog.DeletableFiles;
import dev.firn.internal.table.catalog.OwnFiles;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.MetadataFileNames;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/** Decides about each file that no snapshot reaches. Whatever it is unsure of, it keeps. */
public final class OrphanSearch {

  private static final Duration DEFAULT_AGE = Duration.ofDays(3);
  private static final Pattern TABLE_FILE =
      Pattern.compile("[^._].*\\.(parquet|avro|orc|puffin|stats)");

  /**
   * The files to delete.
   *
   * @param holds in sentences, what is kept and why
   */
  public record Findings(List<String> orphans, List<String> holds) {}

  private final TableMetadata table;
  private final @Nullable Duration age;
  private final Instant now;
  private final TableDirectories directories;
  private final PendingFiles pending;

  private OrphanSearch(
      TableMetadata table, TableDirectories directories, @Nullable Duration age, Instant now) {
    this.table = table;
    this.directories = directories;
    this.age = age;
    this.now = now;
    pending = new PendingFiles(table);
  }

  /** Without an age, only files that Firn named are orphans. */
  public static Findings find(
      Table table, Reachability reachability, @Nullable Duration age, Instant now)
      throws IOException {
    table.refresh();
    OwnFiles own = table.ownFiles();
    Optional<String> hold = own.whyUnnamedFilesAreKept();
    if (hold.isPresent()) {
      return new Findings(List.of(), List.of("No orphan is deleted, since " + hold.get()));
    }
    Storage storage = table.storage();
    Predicate<String> wasReachable =
        table.readCurrent(version -> reachability.of(storage, version));
    TableDirectories directories = new TableDirectories(table);
    List<String> candidates = directories.files(wasReachable.negate());
    // One version from after the listing says both what is committed and who may still commit.
    candidates.removeIf(table.readCurrent(version -> reachability.of(storage, version)));
    return new OrphanSearch(table.metadata(), directories, age, now)
        .judge(storage, own, candidates);
  }

  private Findings judge(Storage storage, OwnFiles own, List<String> candidates)
      throws IOException {
    Map<String, Instant> modified = new LinkedHashMap<>();
    for (String location : candidates) {
      storage.stat(location).ifPresent(file -> modified.put(location, file.modified()));
    }
    DeletableFiles verdict =
        DeletableFiles.of(
            modified.keySet(),
            location -> {
              Optional<String> reason = whyKept(location, requireNonNull(modified.get(location)));
              return reason.isPresent() ? reason : own.whyKept(location);
            });
    return new Findings(verdict.own(), verdict.holds());
  }

  private Optional<String> whyKept(String location, Instant modified) throws IOException {
    String name = Locations.fileName(location);
    Optional<DataFileNames.ParsedName> parsed = DataFileNames.parse(location);
    Optional<String> mark =
        parsed
            .map(DataFileNames.ParsedName::tableMark)
            .or(() -> MetadataFileNames.tableMarkIn(name));
    if (mark.isPresent() && !mark.get().equals(MetadataFileNames.tableMark(table.uuid()))) {
      return Optional.of("written for another table");
    }
    Optional<String> doubt = directories.doubtAbout(location, mark.isPresent());
    if (doubt.isPresent()) {
      return doubt;
    }
    if (mark.isPresent() || Locations.isTemporary(name)) {
      Duration asked = requireNonNullElse(age, DEFAULT_AGE);
      return parsed
          .flatMap(named -> pending.sinkThatMayCommit(named, modified))
          .map(
              sink ->
                  "sink "
                      + sink.name()
                      + " may still commit there. If it will not run again, use 'firn"
                      + " retire --sink'")
          .or(() -> ifYounger(modified, Collections.max(List.of(asked, OrphanAge.MINIMUM))));
    }
    if (!TABLE_FILE.matcher(name).matches()) {
      return Optional.of("not a kind of file that a table has");
    }
    return age == null
        ? Optional.of("not named by Firn, and --orphans-older-than is not given")
        : ifYounger(modified, age);
  }

  private Optional<String> ifYounger(Instant modified, Duration limit) {
    return Duration.between(modified, now).compareTo(limit) < 0
        ? Optional.of("younger than " + TimeUtils.formatWithHighestUnit(limit))
        : Optional.empty();
  }
}
