package dev.firn.internal.table.scan;

import dev.firn.internal.table.manifest.FilePreview;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The data files of one snapshot, or those that some snapshots added, read one manifest at a time.
 * A file keeps its place for as long as the snapshots are retained, whatever the filter.
 */
public final class FileListing {
  /** A manifest, and the snapshot whose additions alone count in it, if any. */
  record Part(ManifestFile manifest, FileFilter filter, @Nullable Long addedBy) {}

  /** A file, and its position among the entries of its manifest. */
  public record Entry(int position, FileTask task) {}

  private final Storage storage;
  private final Layout layout;
  private final List<Part> parts;
  private final DeleteIndex deletes;

  FileListing(Storage storage, Layout layout, List<Part> parts, DeleteIndex deletes) {
    this.storage = storage;
    this.layout = layout;
    this.parts = parts;
    this.deletes = deletes;
  }

  public int manifestCount() {
    return parts.size();
  }

  /** The files of a manifest that may pass the filter, from a position on, with their metrics. */
  public Iterator<Entry> entries(int manifest, int fromPosition) throws IOException {
    Part part = parts.get(manifest);
    if (!part.manifest().mayHaveLiveFiles() || !part.filter().mayMatch(part.manifest())) {
      return Collections.emptyIterator();
    }
    ManifestReader reader = new ManifestReader(storage, layout, part.manifest());
    Predicate<FilePreview> wanted =
        file -> reader.position() >= fromPosition && part.filter().mayMatch(file);
    return new Iterator<>() {
      private @Nullable Entry next = find();

      @Override
      public boolean hasNext() {
        return next != null;
      }

      @Override
      public Entry next() {
        Entry current = next;
        if (current == null) {
          throw new NoSuchElementException();
        }
        next = find();
        return current;
      }

      private @Nullable Entry find() {
        for (ManifestEntry entry = reader.next(wanted);
            entry != null;
            entry = reader.next(wanted)) {
          if (counts(part, entry)) {
            return new Entry(
                reader.position(),
                new FileTask(
                    entry.file(),
                    layout.spec(entry.file().specId()),
                    entry.dataSequenceNumber(),
                    entry.firstRowId(),
                    deletes.forEntry(entry)));
          }
        }
        return null;
      }
    };
  }

  /** Takes files one at a time, and says whether it wants more. */
  public interface Visitor {
    boolean visit(FileTask task) throws IOException;
  }

  /** Returns whether the visitor saw every file. */
  public boolean forEach(Visitor visitor) throws IOException {
    for (int manifest = 0; manifest < parts.size(); manifest++) {
      for (Iterator<Entry> entries = entries(manifest, 0); entries.hasNext(); ) {
        if (!visitor.visit(entries.next().task())) {
          return false;
        }
      }
    }
    return true;
  }

  /** The rows in the files of an unfiltered listing; empty if deletes may apply to them. */
  public Optional<Long> exactRowCount() throws IOException {
    if (!deletes.isEmpty()) {
      return Optional.empty();
    }
    long rows = 0;
    for (int manifest = 0; manifest < parts.size(); manifest++) {
      ManifestFile.Counts counts = parts.get(manifest).manifest().counts();
      if (counts != null && parts.get(manifest).addedBy() == null) {
        rows += counts.addedRows() + counts.existingRows();
      } else {
        for (Iterator<Entry> entries = entries(manifest, 0); entries.hasNext(); ) {
          rows += entries.next().task().file().recordCount();
        }
      }
    }
    return Optional.of(rows);
  }

  /** Other writers merge what they add with older entries. */
  private static boolean counts(Part part, ManifestEntry entry) {
    return part.addedBy() == null
        ? entry.isLive()
        : entry.status() == ManifestEntry.Status.ADDED && entry.snapshotId() == part.addedBy();
  }
}
