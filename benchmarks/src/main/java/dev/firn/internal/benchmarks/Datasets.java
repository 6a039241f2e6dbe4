package dev.firn.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.table.api.DataTypes.ARRAY;
import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.BOOLEAN;
import static org.apache.flink.table.api.DataTypes.DOUBLE;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.INT;
import static org.apache.flink.table.api.DataTypes.MAP;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;
import static org.apache.flink.table.api.DataTypes.TIMESTAMP_LTZ;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.zip.GZIPInputStream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;

/** Rows that are unlike the {@link Events}. */
final class Datasets {
  private static final int WIDE_COLUMNS = 200;
  private static final int FLIGHT_YEARS = 8;
  private static final Set<String> FLIGHT_TEXTS = Set.of("carrier", "tailnum", "origin", "dest");

  private Datasets() {}

  /**
   * The flights table of nycflights13 as gzipped CSV. It is small, so it is repeated in the years
   * that follow.
   */
  static Dataset flights(Path file) throws IOException {
    List<List<String>> lines;
    try (BufferedReader in =
        new BufferedReader(
            new InputStreamReader(new GZIPInputStream(Files.newInputStream(file)), UTF_8))) {
      lines = in.lines().map(line -> List.of(line.split(",", -1))).toList();
    }
    List<String> names = lines.get(0);
    DataType type =
        ROW(
            names.stream()
                .map(
                    name ->
                        FIELD(
                            name,
                            name.equals("time_hour")
                                ? TIMESTAMP_LTZ(6)
                                : FLIGHT_TEXTS.contains(name) ? STRING() : INT()))
                .toList());
    int flights = lines.size() - 1;
    return new Shape(type, spec -> spec.month("time_hour"))
        .generate(
            flights * FLIGHT_YEARS,
            index -> flight(names, lines.get(1 + index % flights), index / flights));
  }

  /**
   * After an id and a time come counts, measurements, labels, rare labels, flags and foreign keys
   * in turn.
   */
  static Dataset wide() {
    List<DataType> kinds = List.of(INT(), DOUBLE(), STRING(), STRING(), BOOLEAN(), BIGINT());
    List<DataTypes.Field> fields =
        new ArrayList<>(List.of(FIELD("id", BIGINT()), FIELD("event_time", TIMESTAMP_LTZ(6))));
    while (fields.size() < WIDE_COLUMNS) {
      fields.add(FIELD("c" + fields.size(), kinds.get(fields.size() % kinds.size())));
    }
    SplittableRandom random = new SplittableRandom(42);
    Zipf labels = new Zipf(200);
    Zipf keys = new Zipf(100_000);
    return new Shape(ROW(fields), spec -> spec.hour("event_time"))
        .generate(
            300_000,
            id -> {
              GenericRowData row = new GenericRowData(WIDE_COLUMNS);
              row.setField(0, (long) id);
              row.setField(1, Events.time(id, random));
              for (int i = 2; i < WIDE_COLUMNS; i++) {
                row.setField(
                    i,
                    switch (i % kinds.size()) {
                      case 0 -> (int) (random.nextExponential() * 100);
                      case 1 -> random.nextDouble();
                      case 2 -> text("label_", labels.next(random));
                      case 3 ->
                          random.nextInt(10) > 0 ? null : text("rare_label_", labels.next(random));
                      case 4 -> random.nextInt(4) == 0;
                      default -> keys.next(random) * 7_919L;
                    });
              }
              return row;
            });
  }

  /** Orders, with a struct that holds a list, a list of structs, and a map. */
  static Dataset nested() {
    DataType type =
        ROW(
            FIELD("id", BIGINT()),
            FIELD("event_time", TIMESTAMP_LTZ(6)),
            FIELD(
                "customer",
                ROW(
                    FIELD("id", BIGINT()),
                    FIELD("country", STRING()),
                    FIELD("tags", ARRAY(STRING())))),
            FIELD(
                "items",
                ARRAY(
                    ROW(
                        FIELD("sku", STRING()),
                        FIELD("quantity", INT()),
                        FIELD("price", DOUBLE())))),
            FIELD("attributes", MAP(STRING().notNull(), STRING())));
    SplittableRandom random = new SplittableRandom(42);
    Zipf many = new Zipf(1_000_000);
    Zipf few = new Zipf(50);
    return new Shape(type, spec -> spec.hour("event_time"))
        .generate(
            2_000_000,
            id -> {
              Object[] tags = new Object[random.nextInt(4)];
              Arrays.setAll(tags, i -> text("tag_", few.next(random)));
              Object[] items = new Object[1 + random.nextInt(5)];
              Arrays.setAll(
                  items,
                  i ->
                      GenericRowData.of(
                          text("sku-", many.next(random)),
                          1 + random.nextInt(3),
                          random.nextInt(20_000) / 100.0));
              Map<StringData, StringData> attributes = new LinkedHashMap<>();
              for (int i = random.nextInt(4); i > 0; i--) {
                attributes.put(text("key_", few.next(random)), text("value_", few.next(random)));
              }
              return GenericRowData.of(
                  (long) id,
                  Events.time(id, random),
                  random.nextInt(10) == 0
                      ? null
                      : GenericRowData.of(
                          (long) many.next(random),
                          text("country_", few.next(random)),
                          new GenericArrayData(tags)),
                  new GenericArrayData(items),
                  new GenericMapData(attributes));
            });
  }

  private static RowData flight(List<String> names, List<String> cells, int yearsLater) {
    GenericRowData row = new GenericRowData(names.size());
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      String cell = cells.get(i);
      if (name.equals("time_hour")) {
        row.setField(
            i,
            TimestampData.fromInstant(
                LocalDateTime.parse(cell.replace(' ', 'T'))
                    .plusYears(yearsLater)
                    .toInstant(ZoneOffset.UTC)));
      } else if (cell.isEmpty()) {
        row.setField(i, null);
      } else if (FLIGHT_TEXTS.contains(name)) {
        row.setField(i, StringData.fromString(cell));
      } else {
        row.setField(i, Integer.parseInt(cell) + (name.equals("year") ? yearsLater : 0));
      }
    }
    return row;
  }

  private static StringData text(String prefix, int number) {
    return StringData.fromString(prefix + number);
  }
}
