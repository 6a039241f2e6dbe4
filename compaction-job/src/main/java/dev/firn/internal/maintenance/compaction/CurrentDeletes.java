package dev.firn.internal.maintenance.compaction;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.format.BatchReader;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The deletes that apply to some data files. Each attempt reads only what is new to it. */
public final class CurrentDeletes {
  private final Storage storage;
  private final Set<String> inputs;
  private final Map<String, List<DeleteFile>> byManifest = new HashMap<>();
  private final Map<String, Set<String>> inputsByDeleteFile = new HashMap<>();

  public CurrentDeletes(Storage storage, Set<String> inputs) {
    this.storage = storage;
    this.inputs = inputs;
  }

  public DeleteIndex index(Attempt attempt) throws IOException {
    Layout layout = attempt.base().layout();
    DeleteIndex index = new DeleteIndex(layout);
    for (ManifestFile manifest : attempt.mainManifests()) {
      if (manifest.holdsDeletes() && !byManifest.containsKey(manifest.location())) {
        List<DeleteFile> files = new ArrayList<>();
        ManifestReader.forEachLive(
            storage,
            layout,
            List.of(manifest),
            entry -> files.add(requireNonNull(entry.withoutMetrics().deletes())));
        byManifest.put(manifest.location(), files);
      }
      byManifest.getOrDefault(manifest.location(), List.of()).forEach(index::add);
    }
    return index;
  }

  /**
   * A manifest may say no more of position deletes than their partition, and then they are read.
   */
  boolean names(DeleteFile byPosition, String input) throws IOException {
    if (byPosition.dataFile() != null) {
      return byPosition.dataFile().equals(input);
    }
    Set<String> named = inputsByDeleteFile.get(byPosition.id());
    if (named == null) {
      named = new HashSet<>();
      StructType columns = StructType.of(DeleteFile.PATH);
      StructVector batch = new StructVector(columns.fields());
      try (BatchReader reader =
          new DataFileReaders(storage, NameMapping.NONE)
              .open(byPosition.file(), PartitionSpec.UNPARTITIONED, columns)) {
        while (reader.next(batch)) {
          IntStream.range(0, batch.size())
              .mapToObj(
                  row -> (String) BoxedValues.get(batch.child(0), DeleteFile.PATH.type(), row))
              .filter(inputs::contains)
              .forEach(named::add);
        }
      }
      inputsByDeleteFile.put(byPosition.id(), named);
    }
    return named.contains(input);
  }
}
