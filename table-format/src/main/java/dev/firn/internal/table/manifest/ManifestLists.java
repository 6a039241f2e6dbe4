package dev.firn.internal.table.manifest;

import static dev.firn.internal.table.manifest.AvroSchemas.BOOLEAN;
import static dev.firn.internal.table.manifest.AvroSchemas.BYTES;
import static dev.firn.internal.table.manifest.AvroSchemas.INT;
import static dev.firn.internal.table.manifest.AvroSchemas.LONG;
import static dev.firn.internal.table.manifest.AvroSchemas.STRING;
import static dev.firn.internal.table.manifest.AvroSchemas.extended;
import static dev.firn.internal.table.manifest.AvroSchemas.list;
import static dev.firn.internal.table.manifest.AvroSchemas.optional;
import static dev.firn.internal.table.manifest.AvroSchemas.record;
import static dev.firn.internal.table.manifest.AvroSchemas.required;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.table.manifest.ManifestFile.Counts;
import dev.firn.internal.table.manifest.ManifestFile.FieldSummary;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.storage.FileInfo;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.io.Encoder;

/** Reads and writes the file that lists a snapshot's manifests. */
public final class ManifestLists {
  private static final Schema V2 = schema();
  private static final Schema V3 = schema(optional(520, "first_row_id", LONG));

  /**
   * The key of the header that counts the manifests. An Avro file that is cut behind its header or
   * a block is still valid, and would read as a table with fewer files.
   */
  private static final String COUNT = "firn.manifest-count";

  private ManifestLists() {}

  private static Schema schema(Schema.Field... more) {
    return extended(
        record(
            "manifest_file",
            required(500, "manifest_path", STRING),
            required(501, "manifest_length", LONG),
            required(502, "partition_spec_id", INT),
            required(517, "content", INT),
            required(515, "sequence_number", LONG),
            required(516, "min_sequence_number", LONG),
            required(503, "added_snapshot_id", LONG),
            required(504, "added_files_count", INT),
            required(505, "existing_files_count", INT),
            required(506, "deleted_files_count", INT),
            required(512, "added_rows_count", LONG),
            required(513, "existing_rows_count", LONG),
            required(514, "deleted_rows_count", LONG),
            optional(
                507,
                "partitions",
                list(
                    508,
                    record(
                        "r508",
                        required(509, "contains_null", BOOLEAN),
                        optional(518, "contains_nan", BOOLEAN),
                        optional(510, "lower_bound", BYTES),
                        optional(511, "upper_bound", BYTES)))),
            optional(519, "key_metadata", BYTES)),
        more);
  }

  /** The manifests of a snapshot, if there is one, that may hold live files. */
  public static List<ManifestFile> live(Storage storage, Optional<Snapshot> snapshot)
      throws IOException {
    return snapshot.isEmpty()
        ? List.of()
        : read(storage, snapshot.get()).stream().filter(ManifestFile::mayHaveLiveFiles).toList();
  }

  public static List<ManifestFile> read(Storage storage, Snapshot snapshot) throws IOException {
    if (snapshot.manifestList() != null) {
      return readList(storage, snapshot.manifestList());
    }
    List<ManifestFile> manifests = new ArrayList<>();
    for (String location : snapshot.manifests()) {
      String specId =
          requireNonNullElse(new AvroFile(storage, location).header("partition-spec-id"), "0");
      if (!specId.matches("\\d{1,9}")) {
        throw new FirnException(
            "Cannot read " + location + ": its partition spec is '" + specId + "'");
      }
      manifests.add(
          new ManifestFile(
              location,
              storage.stat(location).map(FileInfo::length).orElse(0L),
              Integer.parseInt(specId),
              false,
              0,
              0,
              snapshot.snapshotId(),
              null,
              null,
              null,
              null));
    }
    return manifests;
  }

  private static List<ManifestFile> readList(Storage storage, String location) throws IOException {
    AvroFile file = new AvroFile(storage, location);
    List<ManifestFile> manifests = file.rest(ManifestLists::decode);
    String written = file.header(COUNT);
    if (written != null && !written.equals(String.valueOf(manifests.size()))) {
      throw new FirnException(
          "Cannot read "
              + location
              + ": it has "
              + manifests.size()
              + " manifests, but should have "
              + written);
    }
    return manifests;
  }

  /** A value in the header of a snapshot's list. */
  public static Optional<String> header(Storage storage, Snapshot snapshot, String key)
      throws IOException {
    String list = snapshot.manifestList();
    return Optional.ofNullable(list == null ? null : new AvroFile(storage, list).header(key));
  }

  public static void write(
      Storage storage,
      Snapshot snapshot,
      List<ManifestFile> manifests,
      Map<String, String> extraHeader)
      throws IOException {
    Snapshot.RowIds rowIds = snapshot.rowIds();
    Map<String, String> header = new HashMap<>(extraHeader);
    header.put("format-version", rowIds == null ? "2" : "3");
    header.put("snapshot-id", String.valueOf(snapshot.snapshotId()));
    header.put("parent-snapshot-id", String.valueOf(snapshot.parentId()));
    header.put("sequence-number", String.valueOf(snapshot.sequenceNumber()));
    header.put(COUNT, String.valueOf(manifests.size()));
    if (rowIds != null) {
      header.put("first-row-id", String.valueOf(rowIds.first()));
    }
    AvroOutput<ManifestFile> output =
        rowIds == null
            ? new AvroOutput<>(V2, header, ManifestLists::encode)
            : new AvroOutput<>(V3, header, ManifestLists::encodeV3);
    for (ManifestFile manifest : manifests) {
      output.append(manifest);
    }
    storage.write(requireNonNull(snapshot.manifestList()), output.finish());
  }

  private static ManifestFile decode(AvroRecord in) {
    boolean counted = IntStream.of(504, 505, 506, 512, 513, 514).allMatch(in::hasValue);
    return new ManifestFile(
        (String) in.required(500),
        in.longValue(501),
        in.intValue(502),
        in.longValue(517, 0) != 0,
        in.longValue(515, 0),
        in.longValue(516, 0),
        in.longValue(503),
        counted
            ? new Counts(
                in.intValue(504),
                in.intValue(505),
                in.intValue(506),
                in.longValue(512),
                in.longValue(513),
                in.longValue(514))
            : null,
        in.hasValue(507)
            ? in.records(507).stream().map(ManifestLists::decodeSummary).toList()
            : null,
        (Bytes) in.value(519),
        (Long) in.value(520));
  }

  private static FieldSummary decodeSummary(AvroRecord in) {
    return new FieldSummary(
        (Boolean) in.required(509),
        (Boolean) in.value(518),
        (Bytes) in.value(510),
        (Bytes) in.value(511));
  }

  private static void encode(Encoder out, ManifestFile manifest) throws IOException {
    Counts counts = manifest.counts();
    if (counts == null) {
      throw new FirnException(
          "Manifest "
              + manifest.location()
              + " has no file counts, which format v2 requires; rewrite the table's manifests");
    }
    out.writeString(manifest.location());
    out.writeLong(manifest.lengthBytes());
    out.writeInt(manifest.specId());
    out.writeInt(manifest.holdsDeletes() ? 1 : 0);
    out.writeLong(manifest.sequenceNumber());
    out.writeLong(manifest.minSequenceNumber());
    out.writeLong(manifest.addedSnapshotId());
    out.writeInt(counts.addedFiles());
    out.writeInt(counts.existingFiles());
    out.writeInt(counts.deletedFiles());
    out.writeLong(counts.addedRows());
    out.writeLong(counts.existingRows());
    out.writeLong(counts.deletedRows());
    AvroOutput.optional(
        out,
        manifest.partitions(),
        (encoder, summaries) -> AvroOutput.list(encoder, summaries, ManifestLists::encodeSummary));
    AvroOutput.optional(out, manifest.keyMetadata(), AvroOutput::bytes);
  }

  private static void encodeV3(Encoder out, ManifestFile manifest) throws IOException {
    encode(out, manifest);
    AvroOutput.optional(out, manifest.firstRowId(), Encoder::writeLong);
  }

  private static void encodeSummary(Encoder out, FieldSummary summary) throws IOException {
    out.writeBoolean(summary.containsNull());
    AvroOutput.optional(out, summary.containsNaN(), Encoder::writeBoolean);
    AvroOutput.optional(out, summary.lowerBound(), AvroOutput::bytes);
    AvroOutput.optional(out, summary.upperBound(), AvroOutput::bytes);
  }
}
