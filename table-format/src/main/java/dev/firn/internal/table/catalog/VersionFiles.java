package dev.firn.internal.table.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.FirnException;
import dev.firn.internal.table.metadata.MetadataEncoder;
import dev.firn.internal.table.metadata.MetadataHead;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.storage.FileInfo;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@code vN.metadata.json} files of one table. The highest is current, and whoever publishes
 * N+1 has committed. {@code version-hint.text} only says where to start looking.
 *
 * <p>Deleting old versions opens a trap: a writer that remembers v100 finds the name of a deleted
 * v101 free, and would believe that it had committed. So versions are deleted oldest first, and
 * whoever probes or publishes N+1 then confirms that the same N is still there, which proves that
 * N+1 has never been deleted. Failing that, the directory is listed.
 */
public final class VersionFiles {
  static final String HINT = "version-hint.text";

  private static final Logger LOG = LoggerFactory.getLogger(VersionFiles.class);
  private static final Pattern NAME =
      Pattern.compile("v(\\d{1,18})(\\.gz)?\\.metadata\\.json(\\.gz)?");
  private static final List<String> SUFFIXES =
      List.of(".metadata.json", ".gz.metadata.json", ".metadata.json.gz");

  /** A version and the very file that held it. */
  public record Version(long number, String location, FileInfo file, TableMetadata metadata) {}

  private final Storage storage;
  private final String directory;
  private final MetadataEncoder encoder = new MetadataEncoder();
  private @Nullable Version known;

  public VersionFiles(Storage storage, String directory) {
    this.storage = storage;
    this.directory = directory;
  }

  public static boolean existIn(Storage storage, String directory) throws IOException {
    try {
      return storage.list(directory).stream().anyMatch(VersionFiles::isVersion);
    } catch (NotDirectoryException e) {
      return false;
    }
  }

  static boolean isVersion(String file) {
    return NAME.matcher(Locations.fileName(file)).matches();
  }

  /** Until no writer has been faster. Returns the last version. */
  public Optional<Version> deleteAll() throws IOException {
    Optional<Version> last = Optional.empty();
    // Checked first, since current() refuses a directory that holds only another catalog's files.
    while (existIn(storage, directory)) {
      Optional<Version> newest = current();
      if (newest.isEmpty()) {
        break;
      }
      last = newest;
      for (String file :
          storage.list(directory).stream()
              .filter(listed -> numberOf(listed) > 0)
              .sorted(Comparator.comparingLong(VersionFiles::numberOf))
              .toList()) {
        storage.delete(file);
      }
    }
    known = null;
    storage.delete(hintLocation());
    return last;
  }

  public Optional<Version> current() throws IOException {
    Optional<Version> current = known == null ? fromHint() : newerThan(known);
    if (current.isEmpty()) {
      current = fromListing();
    }
    known = current.orElse(null);
    return current;
  }

  /**
   * The location of the version that was last read or published, or else where a first version
   * would go.
   */
  public String knownLocation() {
    return known != null ? known.location() : directory + "/v1" + SUFFIXES.get(0);
  }

  public void publishFirst(TableMetadata metadata) throws IOException {
    // The listing that follows tells a new table from a long-lived one whose v1 has been deleted.
    if (current().isPresent()
        || !tryPublish(location(1, metadata), metadata)
        || !fromListing()
            .map(newest -> newest.metadata().uuid())
            .equals(Optional.of(metadata.uuid()))) {
      throw new CommitConflictException("The table at " + metadata.location() + " already exists");
    }
    writeHint(1);
  }

  public void publish(Version base, TableMetadata metadata) throws IOException {
    long number = base.number() + 1;
    String location = location(number, metadata);
    boolean deleteOld = metadata.deletesOldVersions();
    if (!tryPublish(location, metadata)) {
      throw new CommitConflictException("Another writer published " + location + " first");
    }
    known = null;
    try {
      Optional<FileInfo> file = storage.stat(location);
      if (file.isEmpty() || !isStillThere(base)) {
        withdrawIfSuperseded(number, location);
        throw new CommitUnknownException(
            base.location() + " was deleted while its successor was being published");
      }
      known = new Version(number, location, file.get(), metadata);
      writeHint(number);
      if (deleteOld) {
        deleteUpTo(number - metadata.previousVersionsMax() - 1);
      }
    } catch (CommitUnknownException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw new CommitUnknownException("Cannot confirm " + location + ": " + e, e);
    }
  }

  private boolean tryPublish(String location, TableMetadata metadata) throws IOException {
    byte[] content = encoder.encode(metadata);
    try {
      return storage.publish(location, content);
    } catch (IOException | RuntimeException e) {
      // Taken for a plain failure, either kind would have the manifests of a commit deleted.
      throw new CommitUnknownException("Cannot publish " + location + ": " + e, e);
    }
  }

  private Optional<Version> newerThan(Version start) throws IOException {
    long last = lastInSequence(start.number());
    Optional<Version> version = last == start.number() ? Optional.of(start) : read(last);
    return isStillThere(start) ? version : Optional.empty();
  }

  private Optional<Version> fromHint() throws IOException {
    String hint;
    try {
      hint = new String(storage.readAll(hintLocation()), UTF_8).strip();
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
    if (!hint.matches("\\d{1,18}")) {
      return Optional.empty();
    }
    long last = lastInSequence(Long.parseLong(hint));
    Optional<Version> version = read(last);
    return version.isPresent() && followsItsBase(version.get()) ? version : Optional.empty();
  }

  /** The base of a recreated version is gone, though another stalled writer may have its name. */
  private boolean followsItsBase(Version version) throws IOException {
    List<TableMetadata.LogEntry> log = version.metadata().metadataLog();
    Optional<String> base = find(version.number() - 1);
    return base.isPresent()
        && !log.isEmpty()
        && MetadataHead.matches(storage, base.get(), log.get(log.size() - 1));
  }

  private Optional<Version> fromListing() throws IOException {
    long previous = -1;
    for (long highest = highestListed(); highest != previous; highest = highestListed()) {
      // A listing is no snapshot: it can miss the newest file, and what it names can be deleted.
      Optional<Version> version = read(lastInSequence(highest));
      if (version.isPresent() && isStillThere(version.get()) && !isRecreated(version.get())) {
        return version;
      }
      previous = highest;
    }
    if (storage.list(directory).stream()
        .map(Locations::fileName)
        .anyMatch(name -> name.endsWith(".metadata.json") && !NAME.matcher(name).matches())) {
      throw new FirnException(
          directory
              + " holds the metadata of a table that another kind of catalog manages. To read it, name one of its metadata files");
    }
    return Optional.empty();
  }

  /**
   * A stalled writer may have taken the name again since it was listed. Then a new listing has
   * later versions, with a gap before them.
   */
  private boolean isRecreated(Version version) throws IOException {
    long highest = highestListed();
    return highest > version.number() && highest > lastInSequence(version.number());
  }

  private long highestListed() throws IOException {
    return storage.list(directory).stream().mapToLong(VersionFiles::numberOf).max().orElse(0);
  }

  /** The version number in a metadata file's name, or zero if the file is not a version. */
  private static long numberOf(String file) {
    Matcher name = NAME.matcher(Locations.fileName(file));
    return name.matches() ? Long.parseLong(name.group(1)) : 0;
  }

  private long lastInSequence(long start) throws IOException {
    long last = start;
    while (find(last + 1).isPresent()) {
      last++;
    }
    return last;
  }

  private Optional<Version> read(long number) throws IOException {
    Optional<String> location = find(number);
    Optional<FileInfo> file =
        location.isPresent() ? storage.stat(location.get()) : Optional.empty();
    try {
      return file.isEmpty()
          ? Optional.empty()
          : Optional.of(
              new Version(
                  number,
                  location.get(),
                  file.get(),
                  TableMetadataJson.read(storage, location.get())));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  private Optional<String> find(long number) throws IOException {
    for (String suffix : SUFFIXES) {
      String location = directory + "/v" + number + suffix;
      if (storage.stat(location).isPresent()) {
        return Optional.of(location);
      }
    }
    return Optional.empty();
  }

  private boolean isStillThere(Version version) throws IOException {
    return storage.stat(version.location()).equals(Optional.of(version.file()));
  }

  /** Whether a recreated version or a real one long overtaken, it is now the oldest and can go. */
  private void withdrawIfSuperseded(long number, String location) throws IOException {
    if (find(number - 1).isEmpty() && highestListed() > number + 1) {
      storage.delete(location);
    }
  }

  /** A late hint could name a deleted version, which Apache Iceberg's reader does not get past. */
  private void writeHint(long number) {
    try {
      long hinted = 0;
      for (long newest = number; newest > hinted; ) {
        hinted = newest;
        storage.replace(hintLocation(), String.valueOf(hinted).getBytes(UTF_8));
        newest = lastInSequence(hinted);
        if (find(hinted).isEmpty()) {
          newest = highestListed();
        }
      }
    } catch (IOException e) {
      LOG.warn("Version {} is committed, but {} could not be updated", number, hintLocation(), e);
    }
  }

  private void deleteUpTo(long newest) {
    try {
      Deque<String> oldestFirst = new ArrayDeque<>();
      for (Optional<String> file = find(newest);
          file.isPresent();
          file = find(newest - oldestFirst.size())) {
        oldestFirst.addFirst(file.get());
      }
      for (String file : oldestFirst) {
        storage.delete(file);
      }
    } catch (IOException e) {
      LOG.warn(
          "Old versions in {} could not be deleted; the next commit tries again", directory, e);
    }
  }

  /**
   * Racing writers must agree on the name, so the table's codec decides it as in Apache Iceberg.
   */
  private String location(long number, TableMetadata metadata) {
    return directory + "/v" + number + SUFFIXES.get(metadata.isGzipped() ? 1 : 0);
  }

  private String hintLocation() {
    return directory + "/" + HINT;
  }
}
