package dev.firn.internal.data.upsert;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.data.delete.LiveFile;
import dev.firn.internal.data.delete.LiveFiles;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.format.BatchReader;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.LongVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.expression.ColumnRange;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Removes the rows that a change feed has delivered twice to a table without a key.
 *
 * <p>One column has each row's position in the source's log, and another its {@link Delivery}. Many
 * rows may share a position, even equal ones, as those of one COPY do. So the equal rows with one
 * position are divided into the runs of the connector that have sent them, and those of one run
 * stay: the one that has sent the most.
 */
public final class ResentRows {
  /**
   * Lists field ids: of the position, of the delivery, and of the columns in which copies may
   * differ.
   */
  public static final String PROPERTY = "firn.deliveries";

  private record Copy(LiveFile file, long row, long delivery) {}

  /** A run, by its id or else by a kind of delivery and how many runs came before. */
  private record Run(long delivery, int number) {}

  /** What a file's metrics say of its log positions and its deliveries. */
  private record FileBounds(LiveFile file, ColumnRange positions, ColumnRange deliveries) {
    boolean mayHaveDelivery() {
      return !(deliveries.upper() instanceof Long greatest) || greatest >= Delivery.LEAST;
    }
  }

  private interface RowVisitor {
    void visit(StructVector batch, int index, long position, Copy copy);
  }

  private final LiveFiles files;
  private final Map<LiveFile, Positions> deleted;
  private final List<Field> deliveryColumns;
  private final List<Field> values;

  private ResentRows(TableMetadata table, LiveFiles files, Map<LiveFile, Positions> deleted) {
    this.files = files;
    this.deleted = deleted;
    List<Integer> ids = fieldIds(table);
    List<Field> fields = table.schema().fields();
    deliveryColumns =
        ids.stream()
            .limit(2)
            .flatMap(id -> fields.stream().filter(field -> field.id() == id))
            .toList();
    values = fields.stream().filter(field -> !ids.contains(field.id())).toList();
  }

  /** None for a table that has no deliveries. */
  static List<Integer> fieldIds(TableMetadata table) {
    try {
      return table.properties().get(PROPERTY).stream()
          .flatMap(ids -> Stream.of(ids.split(",", -1)))
          .map(Integer::valueOf)
          .toList();
    } catch (NumberFormatException e) {
      throw table.properties().invalid(PROPERTY, "a list of field ids");
    }
  }

  /** Adds to the deleted rows the copies that the uncommitted files have made superfluous. */
  static void removeCopies(TableMetadata table, LiveFiles files, Map<LiveFile, Positions> deleted)
      throws IOException {
    ResentRows resent = new ResentRows(table, files, deleted);
    if (resent.deliveryColumns.size() == 2) {
      resent.removeCopies(resent.suspects());
    }
  }

  /**
   * The files that may hold two copies of a row. There are none while one run of the connector goes
   * on.
   */
  private List<LiveFile> suspects() {
    List<FileBounds> delivered =
        files.all().stream()
            .map(file -> new FileBounds(file, range(file, 0), range(file, 1)))
            .filter(FileBounds::mayHaveDelivery)
            .toList();
    Set<LiveFile> suspects = new LinkedHashSet<>();
    for (FileBounds added :
        delivered.stream().filter(bounds -> !bounds.file.isCommitted()).toList()) {
      for (FileBounds other : delivered) {
        ColumnRange both = added.deliveries.union(other.deliveries);
        boolean isOneRun =
            both.lower() instanceof Long only
                && only.equals(both.upper())
                && !Delivery.isEvent(only);
        if (!isOneRun && added.positions.mayOverlap(other.positions)) {
          suspects.add(added.file);
          suspects.add(other.file);
        }
      }
    }
    // Rows that are in the table already win a tie.
    return suspects.stream().sorted(Comparator.comparing(file -> !file.isCommitted())).toList();
  }

  private void removeCopies(List<LiveFile> suspects) throws IOException {
    long[] positions = addedPositions(suspects);
    long[] deliveries = new long[positions.length];
    BitSet mixed = new BitSet();
    LongStream.Builder events = LongStream.builder();
    for (LiveFile file : suspects) {
      read(
          file,
          List.of(),
          (batch, index, position, copy) -> {
            int found = Arrays.binarySearch(positions, position);
            if (found >= 0) {
              if (deliveries[found] != 0 && Delivery.areApart(deliveries[found], copy.delivery)) {
                mixed.set(found);
              }
              deliveries[found] = copy.delivery;
              if (Delivery.isEvent(copy.delivery)) {
                events.add(copy.delivery);
              }
            }
          });
    }
    Set<Long> resentEvents = repeated(events.build().sorted().toArray());
    if (mixed.isEmpty() && resentEvents.isEmpty()) {
      return;
    }
    Map<Long, Map<UUID, List<Copy>>> byPosition = new HashMap<>();
    for (LiveFile file : suspects) {
      read(
          file,
          values,
          (batch, index, position, copy) -> {
            int found = Arrays.binarySearch(positions, position);
            if (found >= 0 && (mixed.get(found) || resentEvents.contains(copy.delivery))) {
              byPosition
                  .computeIfAbsent(position, unused -> new HashMap<>(2))
                  .computeIfAbsent(digest(batch, index), unused -> new ArrayList<>(2))
                  .add(copy);
            }
          });
    }
    for (Map<UUID, List<Copy>> byValues : byPosition.values()) {
      for (List<Copy> equalRows : byValues.values()) {
        keepOneRun(equalRows, byValues.size() == 1 && wereSentSingly(equalRows));
      }
    }
  }

  private long[] addedPositions(List<LiveFile> suspects) throws IOException {
    LongStream.Builder added = LongStream.builder();
    for (LiveFile file : suspects) {
      if (!file.isCommitted()) {
        read(file, List.of(), (batch, index, position, copy) -> added.add(position));
      }
    }
    return added.build().sorted().toArray();
  }

  private static Set<Long> repeated(long[] sorted) {
    return IntStream.range(1, sorted.length)
        .filter(i -> sorted[i] == sorted[i - 1])
        .mapToObj(i -> sorted[i])
        .collect(Collectors.toSet());
  }

  /** The rows of one record of the log are sent together, whereas a restart takes a while. */
  private static boolean wereSentSingly(List<Copy> copies) {
    long[] times =
        copies.stream().mapToLong(Copy::delivery).filter(Delivery::isTime).sorted().toArray();
    return IntStream.range(1, times.length)
        .allMatch(i -> Delivery.areApart(times[i - 1], times[i]));
  }

  /** {@code timesAreRuns} if each time of sending must be that of another run. */
  private void keepOneRun(List<Copy> copies, boolean timesAreRuns) {
    Map<Run, List<Copy>> runs = new LinkedHashMap<>();
    Map<Long, Integer> timesSent = new HashMap<>();
    for (Copy copy : copies) {
      Run run;
      if (Delivery.isEvent(copy.delivery)) {
        run =
            new Run(
                Delivery.kindOf(copy.delivery), timesSent.merge(copy.delivery, 1, Integer::sum));
      } else if (Delivery.isTime(copy.delivery) && !timesAreRuns) {
        run = new Run(Delivery.kindOf(copy.delivery), 1);
      } else {
        run = new Run(copy.delivery, 1);
      }
      runs.computeIfAbsent(run, unused -> new ArrayList<>()).add(copy);
    }
    runs.values().stream()
        .sorted(Comparator.comparingInt(run -> -run.size()))
        .skip(1)
        .flatMap(List::stream)
        .forEach(
            copy -> deleted.computeIfAbsent(copy.file, unused -> new Positions()).add(copy.row));
  }

  /**
   * Visits the live rows that have a delivery. The batch has the position, the delivery and then
   * the others.
   */
  private void read(LiveFile file, List<Field> others, RowVisitor visitor) throws IOException {
    StructType columns =
        new StructType(Stream.concat(deliveryColumns.stream(), others.stream()).toList());
    StructVector batch = new StructVector(columns.fields());
    Positions gone = deleted.getOrDefault(file, new Positions());
    long row = 0;
    try (BatchReader reader = files.readers().open(file.file(), file.task().spec(), columns)) {
      while (reader.next(batch)) {
        LongVector positions = (LongVector) batch.child(0);
        LongVector deliveries = (LongVector) batch.child(1);
        for (int i = 0; i < batch.size(); i++, row++) {
          if (!deliveries.isNull(i)
              && deliveries.get(i) >= Delivery.LEAST
              && !gone.contains(row)
              && file.isLive(row)) {
            visitor.visit(batch, i, positions.get(i), new Copy(file, row, deliveries.get(i)));
          }
        }
      }
    }
  }

  private UUID digest(StructVector batch, int index) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < values.size(); i++) {
      Object value =
          BoxedValues.get(batch.child(deliveryColumns.size() + i), values.get(i).type(), index);
      String spelled = String.valueOf(value);
      text.append(Objects.hashCode(value))
          .append(',')
          .append(spelled.length())
          .append(':')
          .append(spelled);
    }
    return UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8));
  }

  private ColumnRange range(LiveFile file, int column) {
    return file.longRange(deliveryColumns.get(column));
  }
}
