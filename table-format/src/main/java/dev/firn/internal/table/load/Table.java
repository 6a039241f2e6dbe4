package dev.firn.internal.table.load;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Catalog;
import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.CopiedTable;
import dev.firn.internal.table.catalog.OwnFiles;
import dev.firn.internal.table.catalog.TableCommit;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.manifest.ManifestCache;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.restriction.ReadPolicy;
import dev.firn.internal.table.restriction.ReadRestrictions;
import dev.firn.internal.table.restriction.RestrictedReader;
import dev.firn.internal.table.storage.ReadFailure;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.WriteOnlyStorage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One table, and the newest version of it that has been seen. It belongs to one thread at a time.
 */
public final class Table {
  /** A snapshot with its summary, its log entry and its encoded form. */
  private static final long SNAPSHOT_BYTES = 4_000;

  private static final long ENTRY_BYTES = 300;

  private final Catalog catalog;
  private final TableName name;
  private final Storage storage;
  private final String uuid;
  private ManifestCache ownManifests = new ManifestCache();
  private @Nullable TableMetadata metadata;
  private String location;
  private boolean isRead;
  private @Nullable RestrictedReader reader;

  private Table(Catalog catalog, TableName name, Storage storage, TableMetadata metadata) {
    this.catalog = catalog;
    this.name = name;
    this.storage = storage;
    this.metadata = metadata;
    uuid = metadata.uuid();
    location = metadata.location();
  }

  public static Optional<Table> load(Catalog catalog, TableName name, Storage storage)
      throws IOException {
    return catalog.load(name).map(metadata -> new Table(catalog, name, storage, metadata));
  }

  /** Opens no file while the catalog restricts reading, so that no reader can forget to ask. */
  public Storage storage() {
    return restrictions().isEmpty() ? storage : new WriteOnlyStorage(storage, restriction());
  }

  /** For a reader that applies the catalog's restrictions, as {@link #requireApplied} checks. */
  public Storage storageFor(RestrictedReader applying) {
    requireApplied(applying);
    return storage;
  }

  /** For counting the whole table's files and rows. Refuses if that would tell what is hidden. */
  public Storage storageForTotals() {
    if (policy().hidesFiles()) {
      throw ReadPolicy.refusal("The totals of this table's files");
    }
    return storage;
  }

  /** Those that came with the version that was last loaded. */
  public ReadRestrictions restrictions() {
    return catalog.restrictions(name);
  }

  /** What they hide of the current columns. */
  public ReadPolicy policy() {
    return ReadPolicy.of(restrictions(), metadata());
  }

  /** Refuses a reader that does not apply the catalog's restrictions, now and at every refresh. */
  public Table requireApplied(RestrictedReader applying) {
    reader = applying;
    applying.requireApplies(restrictions(), metadata());
    return this;
  }

  /**
   * Storage without the catalog's read restrictions. A commit must read manifests, and shows none
   * of their values.
   */
  public Storage storageForCommits() {
    return storage;
  }

  /**
   * For work that needs the values as they are stored. Refuses a table whose catalog restricts
   * reading, now and at every refresh.
   */
  public Table requireReadable() {
    isRead = true;
    if (!restrictions().isEmpty()) {
      throw new FirnException(restriction());
    }
    return this;
  }

  private String restriction() {
    return "The catalog sends read-restrictions with the table "
        + name
        + ", so this user can only query it and add rows. To upsert, change, copy or"
        + " maintain it, use an account without restrictions";
  }

  /** What commits through this object have written. */
  public ManifestCache ownManifests() {
    return ownManifests;
  }

  /** Whether its versions are the {@code vN.metadata.json} files in its directory. */
  public boolean isInDirectoryCatalog() {
    return catalog instanceof DirectoryCatalog;
  }

  public TableMetadata metadata() {
    return requireNonNull(metadata, "The table has been released, and not refreshed since");
  }

  /**
   * Frees the heap that the table's metadata takes. It has none until the next {@link #refresh}.
   */
  public void release() {
    metadata = null;
    ownManifests = new ManifestCache();
    catalog.forget(name);
  }

  /** An estimate of what {@link #release} frees. */
  public long heapBytes() {
    TableMetadata version = metadata();
    long entries =
        version.metadataLog().size()
            + version.properties().asMap().size()
            + (long) version.layout().schemas().size() * version.layout().lastColumnId();
    return SNAPSHOT_BYTES * version.history().snapshots().size()
        + ENTRY_BYTES * entries
        + ownManifests.heapBytes();
  }

  /** Loads the current version, and refuses another table that has taken this one's name. */
  public TableMetadata refresh() throws IOException {
    TableMetadata loaded =
        catalog
            .load(name)
            .orElseThrow(() -> new FirnException("The table " + this + " has been dropped"));
    checkUuid(uuid, loaded);
    if (isRead) {
      requireReadable();
    }
    if (reader != null) {
      reader.requireApplies(restrictions(), loaded);
    }
    metadata = loaded;
    location = loaded.location();
    return loaded;
  }

  /** Work on one version's manifests. */
  public interface Reading<T> {
    T from(TableMetadata version) throws IOException;
  }

  /** Reads the current version, and starts again if it is overtaken and expired in the meantime. */
  public <T> T readCurrent(Reading<T> reading) throws IOException {
    Set<String> missed = new HashSet<>();
    while (true) {
      TableMetadata version = refresh();
      try {
        return reading.from(version);
      } catch (NoSuchFileException | FirnException e) {
        // A file that a newer version needs too is lost, however busy the table is.
        if (ReadFailure.missingFile(e).filter(missing -> missed.add(missing.getFile())).isEmpty()
            || refresh().history().equals(version.history())) {
          throw e;
        }
      }
    }
  }

  /** Refuses unless this is the table that had this UUID. */
  public Table requireUuid(String expected) {
    checkUuid(expected, metadata());
    return this;
  }

  public void checkWritable() throws IOException {
    Optional<String> obstacle = metadata().obstacleToWriting();
    if (obstacle.isPresent()) {
      throw new FirnException("Firn cannot change the table " + this + ": " + obstacle.get());
    }
    requireOriginal();
    catalog.checkWritable(name, metadata());
  }

  /**
   * For a sink that is about to start. Under read restrictions it also refuses a table with a key,
   * since upserts would replace hidden rows. A commit would do so too, but only after files have
   * been written.
   */
  public void checkWritableBySink() throws IOException {
    checkWritable();
    if (!metadata().schema().identifierFieldIds().isEmpty()) {
      requireReadable();
    }
  }

  /** Refuses a {@link CopiedTable}. */
  Table requireOriginal() throws IOException {
    CopiedTable.refuse(metadata(), catalog.metadataFile(name));
    return this;
  }

  /** The directory in which the table lies, if it is a {@link CopiedTable}. */
  Optional<String> copiedTo() throws IOException {
    return CopiedTable.find(metadata(), catalog.metadataFile(name));
  }

  /** The files that the newest version that has been seen may delete. */
  public OwnFiles ownFiles() throws IOException {
    return OwnFiles.of(storage, metadata(), catalog.metadataFile(name));
  }

  /** One attempt, as {@link Catalog#commit} describes it. */
  public TableMetadata commit(Commit commit) throws IOException {
    metadata = catalog.commit(name, commit);
    return metadata;
  }

  /** This table's part in a transaction. */
  public TableCommit inTransaction(Commit commit) {
    return new TableCommit(catalog, name, commit);
  }

  private static void checkUuid(String expected, TableMetadata actual) {
    if (!actual.uuid().equalsIgnoreCase(expected)) {
      throw new FirnException(
          "The table "
              + actual.location()
              + " has been replaced by another: its UUID was "
              + expected
              + " and is now "
              + actual.uuid());
    }
  }

  @Override
  public String toString() {
    return location;
  }
}
