package dev.firn.internal.data.upsert;

import dev.firn.internal.data.vector.BytesDictionary;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.SpillFile;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds, among numbered changes, those that a later change of the same key supersedes.
 *
 * <p>A hash table finds the repeats among recent keys. When it is full, its keys go to disk in
 * parts by their hash, and in the end each part goes through the table by itself.
 */
final class Repeats {
  private static final int PARTS = 256;

  /** After this many, a part may be half as large as the table that was spilled. */
  private static final int MAX_SPILLS = PARTS / 2;

  private static final int PART_SALT = 1;
  private static final List<Field> ENTRY =
      List.of(
          Field.required(0, "key", PrimitiveType.BINARY),
          Field.required(1, "change", PrimitiveType.INT));

  private final SpillFile spillFile;
  private final long[] parts = new long[PARTS];
  private final BitSet superseded = new BitSet();
  private final BitSet superseding = new BitSet();
  private BytesDictionary keys = new BytesDictionary();

  /** By the id of a key. */
  private IntVector latest = new IntVector();

  private int spills;

  Repeats(SpillFile spillFile) {
    this.spillFile = spillFile;
    Arrays.fill(parts, SpillFile.EMPTY);
  }

  /** The numbers of one key's changes must rise. */
  void add(byte[] key, int offset, int length, int change) {
    int id = keys.idOf(key, offset, length);
    if (id == latest.size()) {
      latest.append(change);
    } else {
      superseded.set(latest.get(id));
      superseding.set(change);
      latest.values()[id] = change;
    }
  }

  /** Until {@link #resolve}, this may miss some. */
  boolean isSuperseded(int change) {
    return superseded.get(change);
  }

  boolean supersedesAnother(int change) {
    return superseding.get(change);
  }

  long tableBytes() {
    return keys.heapBytes() + latest.heapBytes();
  }

  boolean canSpill() {
    return spills < MAX_SPILLS;
  }

  void spill() throws IOException {
    BytesVector values = keys.values();
    List<IntVector> idsByPart = Stream.generate(IntVector::new).limit(PARTS).toList();
    for (int id = 0; id < values.size(); id++) {
      idsByPart
          .get(
              BytesDictionary.partOf(
                  values.data(), values.offset(id), values.length(id), PARTS, PART_SALT))
          .append(id);
    }
    StructVector entries = new StructVector(ENTRY);
    for (int part = 0; part < PARTS; part++) {
      IntVector ids = idsByPart.get(part);
      entries.child(0).appendRows(values, ids.values(), 0, ids.size());
      entries.child(1).appendRows(latest, ids.values(), 0, ids.size());
      entries.endRows(ids.size());
      parts[part] = spillFile.append(parts[part], entries);
      entries.clear();
    }
    spills++;
    forgetKeys();
  }

  /** Finds the repeats that a spill has hidden, and frees the table. */
  void resolve() throws IOException {
    if (spills > 0) {
      spill();
      StructVector entries = new StructVector(ENTRY);
      BytesVector spilled = (BytesVector) entries.child(0);
      IntVector changes = (IntVector) entries.child(1);
      for (long part : parts) {
        for (long batch : spillFile.batches(part)) {
          spillFile.appendTo(entries, batch);
          for (int i = 0; i < entries.size(); i++) {
            add(spilled.data(), spilled.offset(i), spilled.length(i), changes.get(i));
          }
          entries.clear();
        }
        forgetKeys();
      }
    }
    forgetKeys();
  }

  private void forgetKeys() {
    keys = new BytesDictionary();
    latest = new IntVector();
  }
}
